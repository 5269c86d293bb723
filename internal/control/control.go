// Package control is the supervisor's gRPC service on a backend process. It
// starts the backend and serves page faults; commands travel on the ring.
package control

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/pihost/pihost/plugins"
)

// Handshake's version covers this service and package wire. Raise it when either changes.
var Handshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "PIHOST_BACKEND", MagicCookieValue: "started-by-pihost"}

// Start opens the backend.
type Start struct {
	// Socket is where the backend gets the files of its link and of guest
	// memory. It keeps the connection, and exits when the supervisor's end closes.
	Socket   string
	Options  plugins.Options
	LogLevel string
}

// Started answers Start.
type Started struct {
	Description plugins.Description
	// Steps says that the backend is a [plugins.Stepper].
	Steps bool
	// Error is why the backend could not open, and NoDriver whether that wraps [plugins.ErrNoDriver].
	Error    string
	NoDriver bool
}

// Assign gives the backend its guest, whose stdout it has been sent on the socket, and confines it.
type Assign struct {
	// CacheDir is the one folder that the backend may write, and becomes its current one. It may be empty.
	CacheDir   string
	Unconfined bool
}

// Done answers the other requests.
type Done struct{ Error string }

// DoneWith returns the answer for an error, which may be nil.
func DoneWith(err error) Done {
	if err != nil {
		return Done{err.Error()}
	}
	return Done{}
}

// Refusal is an error that the backend gave, as opposed to one in reaching it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Service is what a backend process provides.
type Service interface {
	Start(Start) Started
	Assign(Assign) Done
	Load(plugins.Transfer) Done
	// Finish closes the backend and lets go of the guest's stdout.
	Finish(struct{}) Done
}

const (
	pluginName  = "backend"
	serviceName = "pihost.Backend"
)

// Plugins returns go-plugin's table. The supervisor passes nil.
func Plugins(service Service) plugin.PluginSet {
	return plugin.PluginSet{pluginName: &backendPlugin{service: service}}
}

type backendPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	service Service
}

func (p *backendPlugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: serviceName,
		HandlerType: (*Service)(nil),
		Methods: []grpc.MethodDesc{
			method("Start", p.service.Start), method("Assign", p.service.Assign), method("Load", p.service.Load), method("Finish", p.service.Finish),
		},
	}, p.service)
	return nil
}

func (p *backendPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return &Client{conn}, nil
}

// method carries JSON in a stock message, so that building needs no protoc.
func method[In, Out any](name string, serve func(In) Out) grpc.MethodDesc {
	return grpc.MethodDesc{MethodName: name, Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var message wrapperspb.BytesValue
		var request In
		if err := decode(&message); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(message.Value, &request); err != nil {
			return nil, err
		}
		answer, err := json.Marshal(serve(request))
		return wrapperspb.Bytes(answer), err
	}}
}

// Client is the supervisor's side.
type Client struct{ conn *grpc.ClientConn }

// Connect starts the process of a go-plugin client and returns its service.
func Connect(process *plugin.Client) (*Client, error) {
	protocol, err := process.Client()
	if err != nil {
		return nil, err
	}
	client, err := protocol.Dispense(pluginName)
	if err != nil {
		return nil, err
	}
	return client.(*Client), nil
}

func call[Out any](ctx context.Context, c *Client, name string, request any) (answer Out, err error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	var message wrapperspb.BytesValue
	// gRPC would pass a deadline on, and the backend could report it as a failure before ctx has ended.
	undated, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if err := c.conn.Invoke(undated, "/"+serviceName+"/"+name, wrapperspb.Bytes(encoded), &message); err != nil {
		return answer, cmp.Or(context.Cause(ctx), err)
	}
	err = json.Unmarshal(message.Value, &answer)
	return answer, err
}

// Start calls [Service.Start].
func (c *Client) Start(ctx context.Context, request Start) (Started, error) {
	return call[Started](ctx, c, "Start", request)
}

func (c *Client) do(ctx context.Context, name string, request any) error {
	done, err := call[Done](ctx, c, name, request)
	if err == nil && done.Error != "" {
		return Refusal(done.Error)
	}
	return err
}

// Assign calls [Service.Assign].
func (c *Client) Assign(ctx context.Context, request Assign) error {
	return c.do(ctx, "Assign", request)
}

// Load calls [Service.Load].
func (c *Client) Load(ctx context.Context, t plugins.Transfer) error { return c.do(ctx, "Load", t) }

// Finish calls [Service.Finish].
func (c *Client) Finish(ctx context.Context) error { return c.do(ctx, "Finish", struct{}{}) }
