package main

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

func reference(w *writer) {
	w.line("<!-- %s -->\n\n# ABI reference\n", notice)
	w.line("The imports of the wasm module `%s`. Each returns a `pi_result`. [The ABI](abi.md) gives the rules that they share.\n", abi.Module)
	w.line("A call marked *waits* may return a ticket for `pihostResumeWait`. For one marked *wrapped*, the SDKs provide PI's own signature.")
	area := ""
	for i := range spec.Calls {
		c := &spec.Calls[i]
		if c.Area != area {
			area = c.Area
			w.line("\n## %s\n\n| Call | Parameters | What it does |\n|---|---|---|", area)
		}
		mark := ""
		if c.Waits {
			mark = " *waits*"
		} else if c.Wrapped {
			mark = " *wrapped*"
		}
		w.line("| `%s`%s | `%s` | %s |", c.Name, mark, cParams(c), c.Doc)
	}
	w.line("\n## Enumerations")
	for _, e := range spec.Enums {
		w.line("\n### %s\n\nA `%s_t`: %s.\n", e.Type.C, integer(&e.Type), e.Doc)
		isKeys := e.Values[0].Doc != ""
		if isKeys {
			w.line("| Name | Value | Answer |\n|---|---|---|")
		} else {
			w.line("| Name | Value |\n|---|---|")
		}
		for _, v := range e.Values {
			if isKeys {
				w.line("| `%s` | %s | %s |", v.Name, literal(v.Number), v.Doc)
			} else {
				w.line("| `%s` | %s |", v.Name, literal(v.Number))
			}
		}
	}
}
