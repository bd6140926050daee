package workers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/usher-fleet/usher/activities"
	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/embedded"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/schemas"
	"github.com/usher-fleet/usher/workflows"
)

const (
	namespaceName = "usher"
	sharedQueue   = "usher"
	// taskTimeout is what a workflow's task, in flight at a kill, waits before it is given out again.
	taskTimeout = 2 * time.Second
	cachedRuns  = 256
)

// Search attributes: the seat that a workflow is about, and the id under which `usher history` knows it.
var (
	seatAttribute = temporal.NewSearchAttributeKeyKeyword("UsherSeat")
	idAttribute   = temporal.NewSearchAttributeKeyKeyword("UsherId")
	keywords      = []string{seatAttribute.GetName(), idAttribute.GetName()}
)

// engine is a connection to Temporal.
type engine struct {
	client.Client
	access schemas.Temporal
	// sharedQueue is for the work that any node may do.
	sharedQueue string
	// generation is what a server outside was last found to be, and unindexed says that it lacks the search attributes.
	generation atomic.Pointer[string]
	unindexed  atomic.Bool
	// requests leaves out the workers' polls.
	requests atomic.Int64
}

func workflowKind(w ledger.Work) string { return strings.ToLower(string(w.Kind)) }

func workflowID(w ledger.Work) string { return workflowKind(w) + "-" + w.ID }

func (e *engine) taskQueue(node string) string {
	if node == "" {
		return e.sharedQueue
	}
	return sharedQueue + "-" + node
}

func (d *daemon) runEngine(ctx context.Context, start embedded.Start) {
	reach := d.reachExternal
	if !d.external() {
		reach = func(ctx context.Context) (*engine, error) { return d.startEmbedded(ctx, start) }
	}
	e, err := reach(ctx)
	if err == nil {
		err = d.work(ctx, e)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		d.restart(fmt.Errorf("start Temporal: %w", err))
	}
	d.engine.Store(e)
	d.log.Info("Temporal is ready", "address", e.access.Address)
	go d.relay(ctx, e, urgentLane)
	go d.relay(ctx, e, backgroundLane)
	d.reviveWorkflows(ctx, e)
}

func (d *daemon) startEmbedded(ctx context.Context, start embedded.Start) (*engine, error) {
	retention := max(d.settings.Current().Temporal.Retention.Duration, time.Hour) // Temporal's least
	access, err := start(embedded.Config{
		File: d.home.TemporalStore(), Epoch: workflows.Epoch, Credentials: d.home.Path("tls"),
		Namespace: namespaceName, Retention: retention, Keywords: keywords,
		Log: d.log.With("from", "temporal"), Fatal: d.restart,
	})
	if err != nil {
		return nil, err
	}
	e, err := d.dialEmbedded(ctx, access)
	if err != nil {
		return nil, err
	}
	namespaceID, err := e.prepareNamespace(ctx, retention)
	if err != nil {
		return nil, err
	}
	// The boot counts because a power cut may have cost the store its last commits.
	return e, d.fleet.AdoptEngine(ctx, strings.Join([]string{namespaceID, workflows.Epoch, proc.Boot()}, " "))
}

// work runs workflows and their steps for as long as the ledger is in reach.
// A node that went on taking them without it would keep them from the nodes that can do them.
func (d *daemon) work(ctx context.Context, e *engine) error {
	worker.SetStickyWorkflowCacheSize(cachedRuns)
	worker.SetBinaryChecksum(build.Version()) // or it would hash this whole program, for a quarter of a second
	stop, err := d.startWorkers(e)
	if err != nil || !d.external() {
		return err
	}
	go func() {
		for d.awaitLedger(ctx, false) {
			stop()
			for d.awaitLedger(ctx, true) {
				if stop, err = d.startWorkers(e); err == nil {
					break
				}
				d.note("start the workers", err)
				pause(ctx, externalEvery)
			}
		}
	}()
	return nil
}

// awaitLedger reports whether the ledger came to be in reach, or out of it, before ctx ended.
func (d *daemon) awaitLedger(ctx context.Context, inReach bool) bool {
	for ctx.Err() == nil {
		queued := d.fleet.Ledger.Queued() // losing and finding the ledger close this too
		if _, err := d.fleet.Ledger.Contact(); inReach == (err == nil) {
			return true
		}
		select {
		case <-queued:
		case <-ctx.Done():
		}
	}
	return false
}

func (d *daemon) startWorkers(e *engine) (stop func(), err error) {
	var started []worker.Worker
	stop = func() {
		for _, w := range started {
			w.Stop()
		}
	}
	for _, node := range []string{"", d.fleet.Node} {
		w := worker.New(e.Client, e.taskQueue(node), worker.Options{
			StickyScheduleToStartTimeout: taskTimeout,
			MaxHeartbeatThrottleInterval: 100 * time.Millisecond, // by default a beat is held back until its step has nearly timed out
			DeadlockDetectionTimeout:     time.Minute,            // a loaded laptop is not a deadlock
			WorkflowPanicPolicy:          worker.FailWorkflow,    // it is then started afresh from the ledger
			LocalActivityWorkerOnly:      node == "",
			OnFatalError:                 d.restart,
		})
		workflows.Register(w)
		w.RegisterActivity(activities.New(d.node))
		if err := w.Start(); err != nil {
			stop()
			return func() {}, err
		}
		started = append(started, w)
	}
	return stop, nil
}

func (d *daemon) dialEmbedded(ctx context.Context, access schemas.Temporal) (*engine, error) {
	pair, err := tls.LoadX509KeyPair(access.CertFile, access.KeyFile)
	if err != nil {
		return nil, err
	}
	authority := x509.NewCertPool()
	authority.AddCert(pair.Leaf)
	options := client.Options{HostPort: access.Address, Namespace: access.Namespace}
	options.ConnectionOptions.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: authority, ServerName: access.ServerName, MinVersion: tls.VersionTLS13}
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{} // the server is in this process
	return d.dial(ctx, options, access)
}

func (d *daemon) dial(ctx context.Context, options client.Options, access schemas.Temporal) (*engine, error) {
	options.Identity = strings.TrimSuffix("usherd@"+d.atStart.Node.Name, "@")
	options.Logger, options.WorkerHeartbeatInterval = log.NewStructuredLogger(d.log.With("from", "temporal-sdk")), -1
	e := &engine{access: access, sharedQueue: sharedQueue}
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(e.count))
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, err
	}
	e.Client = c
	return e, nil
}

func (e *engine) count(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if !strings.HasSuffix(method, "TaskQueue") || !strings.Contains(method, "/Poll") {
		e.requests.Add(1)
	}
	return invoke(ctx, method, req, reply, conn, options...)
}

// prepareNamespace gives the namespace its retention and any search attributes that it lacks, and returns its id.
func (e *engine) prepareNamespace(ctx context.Context, retention time.Duration) (id string, err error) {
	name := e.access.Namespace
	found, err := e.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: name})
	if err == nil && found.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration() != retention {
		_, err = e.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
			Namespace: name, Config: &namespace.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(retention)},
		})
	}
	if err != nil {
		return "", err
	}
	return found.GetNamespaceInfo().GetId(), e.addSearchAttributes(ctx)
}

func (e *engine) addSearchAttributes(ctx context.Context) error {
	name := e.access.Namespace
	known, err := e.OperatorService().ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: name})
	missing := map[string]enums.IndexedValueType{}
	for _, keyword := range keywords {
		if _, ok := known.GetCustomAttributes()[keyword]; !ok {
			missing[keyword] = enums.INDEXED_VALUE_TYPE_KEYWORD
		}
	}
	if err == nil && len(missing) > 0 {
		_, err = e.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: name, SearchAttributes: missing})
	}
	return err
}
