package spec

var (
	u32     = &Type{C: "pi_uint32", Go: "uint32", Size: 4}
	i32     = &Type{C: "pi_int32", Go: "int32", Size: 4, Signed: true}
	u64     = &Type{C: "pi_uint64", Go: "uint64", Size: 8}
	size    = &Type{C: "pi_size", Go: "uint64", Size: 8}
	boolean = &Type{Class: Boolean, C: "pi_bool", Go: "abi.Bool", Size: 4}
	usmPtr  = &Type{Class: Address, C: "pi_usm_ptr", Go: "abi.USMPtr", Size: 8}
	bytes   = &Type{Class: Byte, C: "void", Go: "byte", Size: 1}
	chars   = &Type{Class: Byte, C: "char", Go: "byte", Size: 1}
	text    = &Type{Class: Text, C: "const char *", Go: "abi.GuestPtr", Size: 4}

	syncPoint = &Type{C: "pi_ext_sync_point", Go: "abi.SyncPoint", Size: 4}
	// PI's property lists hold intptr_t, which is 32 bits here, or 64-bit bit fields.
	contextProperty = &Type{C: "pi_context_properties", Go: "int32", Size: 4, Signed: true}
	queueProperty   = &Type{C: "pi_queue_properties", Go: "uint64", Size: 8}
	usmProperty     = &Type{C: "pi_usm_mem_properties", Go: "uint64", Size: 8}

	opaque        = guestPointer("void *")
	image         = guestPointer("const unsigned char *")
	deviceBinary  = guestPointer("pi_device_binary")
	contextNotify = guestPointer("pi_context_notify")
	programNotify = guestPointer("pi_program_notify")
	eventNotify   = guestPointer("pi_event_notify")

	callbackRecord = &Type{Class: Record, C: "pihost_callback", Go: "abi.Callback", Size: 16}
	bufferDesc     = &Type{Class: Record, C: "pi_ext_command_buffer_desc", Go: "abi.CommandBufferDesc", Size: 12}

	platform      = handle("pi_platform", "Platform", "platform")
	device        = handle("pi_device", "Device", "device")
	context       = handle("pi_context", "Context", "context")
	queue         = handle("pi_queue", "Queue", "queue")
	program       = handle("pi_program", "Program", "program")
	kernel        = handle("pi_kernel", "Kernel", "kernel")
	event         = handle("pi_event", "Event", "event")
	commandBuffer = handle("pi_ext_command_buffer", "CommandBuffer", "command buffer")
)

// Handles lists the types of handle.
var Handles = []*Type{platform, device, context, queue, program, kernel, event, commandBuffer}

func guestPointer(c string) *Type {
	return &Type{Class: Address, C: c, Go: "abi.GuestPtr", Size: 4}
}

func handle(c, goName, noun string) *Type {
	return &Type{Class: Object, C: c, Go: "abi." + goName, Size: 4, Noun: noun}
}

// enum builds an enumeration as wide and as signed as base. A member with no
// prefix of its own gets the one given here.
func enum(c, goName string, base *Type, prefix, doc string, values ...Value) *Enum {
	e := &Enum{Doc: doc, Values: values}
	e.Type = Type{Class: Constant, C: c, Go: "abi." + goName, Size: base.Size, Signed: base.Signed, Enum: e}
	for i := range values {
		if values[i].Name == "" {
			values[i].Name = prefix + values[i].Short
		}
	}
	return e
}

func flags(c, goName string, base *Type, prefix, doc string, values ...Value) *Enum {
	e := enum(c, goName, base, prefix, doc, values...)
	e.Flags = true
	return e
}

func v(short string, number int64) Value { return Value{Short: short, Number: number} }

// key is an info key, with the type and meaning of its answer.
func key(short string, number int64, answer string) Value {
	return Value{Short: short, Number: number, Doc: answer}
}

// under gives a member another prefix than its enumeration's.
func (m Value) under(prefix string) Value {
	m.Name = prefix + m.Short
	return m
}
