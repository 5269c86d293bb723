package importer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// piRecord is a call of SYCL_PI_TRACE: a line for each argument, the result, and then what each pointer holds.
type piRecord struct {
	line         int
	name, result string
	args         []value
	// outs has the values behind the pointers that it lists after the result.
	outs map[string]string
}

func (r *piRecord) add(line string) bool {
	// Markdown takes <unknown> for a tag, and leaves only the colon.
	if line = strings.TrimSpace(line); strings.HasPrefix(line, ":") {
		line = "<unknown> " + line
	}
	kind, text, typed := cutLast(line, " :")
	kind = strings.TrimRight(kind, " *")
	kind = kind[strings.LastIndexAny(kind, " ]")+1:]
	pointer, behind, _ := strings.Cut(text, "[")
	v := value{text: token(pointer), items: []string{token(behind)}}
	switch _, text, isText := strings.Cut(line, "char *>:"); {
	case r.result != "":
		if typed && strings.Contains(line, "[out]") {
			r.outs[v.text] = v.first()
		}
	case isText:
		r.args = append(r.args, value{items: []string{strings.TrimSpace(text)}})
	case strings.Contains(line, "<nullptr>") && !typed:
		r.args = append(r.args, value{text: "0"})
	case !typed:
	case kind == "pi_result":
		r.result, r.outs = cmp.Or(v.text, "an unknown result"), map[string]string{}
	case kind == "<unknown>", kind == "void", strings.HasPrefix(kind, "pi_"):
		r.args = append(r.args, v)
	}
	return true
}

// token returns the number or name that text starts with. A paste may have left anything after it.
func token(text string) string {
	text = strings.TrimLeft(text, " <")
	digits := strings.TrimPrefix(text, "-")
	return text[:len(text)-len(digits)+len(word(digits))]
}

// piAliases are names that PI had for a while.
var piAliases = map[string]string{"piextQueueCreate2": "piextQueueCreate", "piextQueueCreateEx": "piextQueueCreate"}

func (r *piRecord) call() call {
	c := call{line: r.line, logged: r.name, name: cmp.Or(piAliases[r.name], r.name), isPI: true, result: r.result}
	verb, known := pitext.Lookup(c.name)
	if !known {
		// Every command starts with its queue, and ends with its wait list and its event.
		if n := len(r.args); n > 3 && isCommand(c.name) {
			c.args = []field{{"queue", r.args[0]}, {"num_events", r.args[n-3]}, {"wait_list", r.args[n-2]}}
			c.out = address(r.outs[r.args[n-1].text])
		}
		return c
	}
	count := 0
	for _, p := range verb.Params() {
		if p.Name == pitext.KernelArgs {
			continue
		}
		if count++; count > len(r.args) {
			continue
		}
		if arg := r.args[count-1]; p.Mode != spec.Out {
			c.args = append(c.args, field{p.Name, arg})
		} else if named := verb.Named(); named != nil && named.Name == p.Name {
			c.out = address(r.outs[arg.text])
		}
	}
	if count != len(r.args) {
		c.damage = fmt.Sprintf("the log does not show its %d arguments", count)
	}
	return c
}
