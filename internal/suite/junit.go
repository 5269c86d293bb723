package suite

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/pihost/pihost/internal/plain"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Time   string       `xml:"time,attr"`
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time       string          `xml:"time,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as XML, with a test suite for each target. An
// expected failure counts as a pass.
func (r *Report) JUnit() []byte {
	report := junitReport{Name: "pihost", Time: junitTime(r.Elapsed.Seconds())}
	for _, target := range r.Targets {
		suite := junitSuite{
			Name:       plain.Line(target.Name),
			Properties: []junitProperty{{"simulated", fmt.Sprint(target.Simulated)}, {"device", plain.Line(target.Device)}},
		}
		seconds := 0.0
		for i := range r.Results {
			if result := &r.Results[i]; result.target == target {
				suite.Cases = append(suite.Cases, result.junit())
				suite.add(result.Status)
				report.add(result.Status)
				seconds += result.Seconds
			}
		}
		suite.Time = junitTime(seconds)
		report.Suites = append(report.Suites, suite)
	}
	text, _ := xml.MarshalIndent(report, "", "  ") // strings and numbers always encode
	return []byte(xml.Header + string(text) + "\n")
}

func (c *junitCounts) add(status Status) {
	c.Tests++
	switch status {
	case Fail, UnexpectedPass:
		c.Failures++
	case Error:
		c.Errors++
	case Skip:
		c.Skipped++
	}
}

func (r *Result) junit() junitCase {
	c := junitCase{
		Name:   plain.Line(r.Test),
		Class:  plain.Line(r.Target),
		Time:   junitTime(r.Seconds),
		Output: strings.Join(r.outputLines(), "\n"),
	}
	note := &junitNote{Message: plain.Line(r.Reason), Text: r.Replay}
	switch r.Status {
	case Fail, UnexpectedPass:
		c.Failure = note
	case Error:
		c.Error = note
	case Skip:
		c.Skipped = note
	}
	return c
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }
