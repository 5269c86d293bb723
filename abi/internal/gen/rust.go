package main

import (
	"fmt"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

const rustPrelude = `//! The imports as they are, under PI's names. Pass each result to [` + "`check`" + `](crate::check).
#![allow(non_camel_case_types, non_snake_case, missing_docs, rustdoc::broken_intra_doc_links)]

use core::ffi::c_void;

pub type pi_int32 = i32;
pub type pi_uint32 = u32;
pub type pi_uint64 = u64;
pub type pi_bool = u32;
pub type pi_size = u64;
pub type pi_usm_ptr = u64;
pub type pi_ext_sync_point = u32;
pub type pi_context_properties = i32;
pub type pi_usm_mem_properties = u64;
pub type pi_device_binary = *const pi_device_binary_struct;
pub type pi_context_notify = Option<unsafe extern "C" fn(*const u8, *const c_void, pi_size, *mut c_void)>;
pub type pi_program_notify = Option<unsafe extern "C" fn(pi_program, *mut c_void)>;
pub type pi_event_notify = Option<unsafe extern "C" fn(pi_event, pi_int32, *mut c_void)>;

pub const PI_FALSE: pi_bool = 0;
pub const PI_TRUE: pi_bool = 1;

#[repr(C)]
pub struct pihost_callback {
    pub event: pi_event,
    pub status: pi_int32,
    pub notify: pi_event_notify,
    pub user_data: *mut c_void,
}

#[repr(C)]
pub struct pi_ext_command_buffer_desc {
    pub stype: pi_uint32,
    pub pNext: *const c_void,
    pub properties: *mut pi_queue_properties,
}

/// The start of PI's structure. The host reads only the target, such as "nvptx64".
#[repr(C)]
pub struct pi_device_binary_struct {
    pub Version: u16,
    pub Kind: u8,
    pub Format: u8,
    pub DeviceTargetSpec: *const u8,
}
`

// rustTypes has the C types that Rust spells differently.
var rustTypes = map[string]string{
	"void": "c_void", "char": "u8", "void *": "*mut c_void", "const char *": "*const u8", "const unsigned char *": "*const u8",
}

func rustParam(p spec.Param) string {
	name, spelled := rustTypes[p.Type.C]
	if !spelled {
		name = p.Type.C
	}
	return p.Name + ": " + [...]string{spec.ByValue: "", spec.In: "*const ", spec.Out: "*mut "}[p.Mode] + name
}

func rustBindings(w *writer) {
	w.line("// %s\n\n%s", notice, rustPrelude)
	for _, t := range spec.Handles {
		w.line("pub type %s = u32;", t.C)
	}
	for _, e := range spec.Enums {
		w.line("\n/// Is %s.\npub type %s = %s;", e.Doc, e.Type.C, fmt.Sprint(integer(&e.Type)[:1], 8*e.Type.Size))
		for _, v := range e.Values {
			if v.Doc != "" {
				w.line("/// %s", v.Doc)
			}
			w.line("pub const %s: %s = %s;", v.Name, e.Type.C, literal(v.Number))
		}
	}
	w.line("\n#[link(wasm_import_module = %q)]\nextern \"C\" {", abi.Module)
	for i := range spec.Calls {
		c := &spec.Calls[i]
		params := make([]string, len(c.Params))
		for i, p := range c.Params {
			params[i] = rustParam(p)
		}
		w.line("    /// %s", strings.ToUpper(c.Doc[:1])+c.Doc[1:])
		if c.Waits {
			w.line("    /// A positive result is a ticket for [`pihostResumeWait`].")
		}
		w.line("    pub fn %s(%s) -> pi_result;", c.Name, strings.Join(params, ", "))
	}
	w.line("}")
}
