package main

import (
	"math"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

const cScalars = `typedef int32_t pi_int32;
typedef uint32_t pi_uint32;
typedef uint64_t pi_uint64;
typedef uint32_t pi_bool;
typedef uint64_t pi_size;
typedef uint64_t pi_usm_ptr;
typedef uint32_t pi_ext_sync_point;
typedef int32_t pi_context_properties;
typedef uint64_t pi_usm_mem_properties;
enum { PI_FALSE, PI_TRUE };
`

const cRecords = `
typedef void (*pi_context_notify)(const char *message, const void *detail, pi_size detail_size, void *user_data);
typedef void (*pi_program_notify)(pi_program program, void *user_data);
typedef void (*pi_event_notify)(pi_event event, pi_int32 status, void *user_data);

typedef struct {
  pi_event event;
  pi_int32 status;
  pi_event_notify notify;
  void *user_data;
} pihost_callback;

typedef struct {
  pi_uint32 stype;
  const void *pNext;
  pi_queue_properties *properties;
} pi_ext_command_buffer_desc;

// The host reads only DeviceTargetSpec, such as "nvptx64".
typedef struct pi_device_binary_struct {
  uint16_t Version;
  uint8_t Kind;
  uint8_t Format;
  const char *DeviceTargetSpec;
  const char *CompileOptions;
  const char *LinkOptions;
  const char *ManifestStart;
  const char *ManifestEnd;
  const unsigned char *BinaryStart;
  const unsigned char *BinaryEnd;
} pi_device_binary_struct, *pi_device_binary;

#define PIHOST_IMPORT(name) __attribute__((import_module("` + abi.Module + `"), import_name(#name)))

// Runs the callbacks that are due, and resumes the call, for as long as result is a ticket.
static inline pi_result pihost_settle(pi_result result);
`

func cParams(c *spec.Call) string {
	params := make([]string, len(c.Params))
	for i, p := range c.Params {
		cType := p.Type.C
		isPointer := strings.HasSuffix(cType, "*")
		if !isPointer {
			cType += " "
		}
		switch {
		case p.Mode == spec.In && isPointer:
			cType += "const *"
		case p.Mode == spec.In:
			cType = "const " + cType + "*"
		case p.Mode == spec.Out:
			cType += "*"
		}
		params[i] = cType + p.Name
	}
	return strings.Join(params, ", ")
}

func cBindings(w *writer) {
	w.line("// %s\n// Include pi.h, which completes this file.\n#ifndef PIHOST_PI_ABI_H\n#define PIHOST_PI_ABI_H\n", notice)
	w.line("#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n%s", cScalars)
	for _, t := range spec.Handles {
		w.line("typedef uint32_t %s;", t.C)
	}
	for _, e := range spec.Enums {
		cEnum(w, e)
	}
	w.WriteString(cRecords)
	for i := range spec.Calls {
		c := &spec.Calls[i]
		symbol := c.Name
		if c.Waits || c.Wrapped {
			symbol = "pihost_raw_" + c.Name
		}
		w.line("\n// %s %s\nPIHOST_IMPORT(%[1]s)\npi_result %[3]s(%s);", c.Name, c.Doc, symbol, cParams(c))
		if c.Waits {
			names := make([]string, len(c.Params))
			for i, p := range c.Params {
				names[i] = p.Name
			}
			w.line("static inline pi_result %s(%s) {\n  return pihost_settle(%s(%s));\n}", c.Name, cParams(c), symbol, strings.Join(names, ", "))
		}
	}
	w.line("\n#ifdef __cplusplus\n}\n#endif\n#endif")
}

// cEnum keeps the type an integer, since a C enum has no fixed width.
func cEnum(w *writer, e *spec.Enum) {
	w.line("\n// %s is %s.\ntypedef %s_t %[1]s;\nenum {", e.Type.C, e.Doc, integer(&e.Type))
	var beyondInt []spec.Value
	for _, v := range e.Values {
		switch {
		case v.Number > math.MaxInt32:
			beyondInt = append(beyondInt, v)
		case v.Doc != "":
			w.line("  %s = %s, // %s", v.Name, literal(v.Number), v.Doc)
		default:
			w.line("  %s = %s,", v.Name, literal(v.Number))
		}
	}
	w.line("};")
	for _, v := range beyondInt {
		w.line("#define %s ((%s)%s)", v.Name, e.Type.C, literal(v.Number))
	}
}
