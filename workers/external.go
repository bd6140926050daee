package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/contrib/envconfig"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/schemas"
	"github.com/usher-fleet/usher/workflows"
)

const (
	// A server outside is looked at this often, since it may go, or come back empty, while the daemon runs.
	externalEvery   = 2 * time.Second
	externalTimeout = 5 * time.Second
)

// refusals are how a server says that trying again will not help. A hosted one keeps search attributes to its operators.
var refusals = []codes.Code{codes.PermissionDenied, codes.Unauthenticated, codes.Unimplemented, codes.InvalidArgument, codes.FailedPrecondition}

// external reports whether Temporal is a server outside the daemon.
func (d *daemon) external() bool { return d.atStart.Temporal.Address != "" }

// reachExternal waits for the server of temporal.address, and from then on keeps an eye on it.
func (d *daemon) reachExternal(ctx context.Context) (*engine, error) {
	var e *engine
	look := func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, externalTimeout)
		defer cancel()
		if e == nil {
			if e, err = d.dialExternal(ctx); err != nil {
				return err
			}
		}
		return d.adoptExternal(ctx, e)
	}
	for !d.noteTemporal(look()) {
		if !pause(ctx, externalEvery/4) {
			return nil, ctx.Err()
		}
	}
	go func() {
		for pause(ctx, externalEvery) {
			d.noteTemporal(look())
		}
	}()
	return e, nil
}

// noteTemporal puts the outcome of a look in the daemon's status, and reports whether all is well.
func (d *daemon) noteTemporal(err error) bool {
	if err == nil {
		d.trouble.Store(nil)
		return true
	}
	err = fmt.Errorf("%s: %w", d.atStart.Temporal.Address, err)
	if d.trouble.Swap(&err) == nil {
		d.note("use Temporal", err)
	}
	return false
}

func (d *daemon) dialExternal(ctx context.Context) (*engine, error) {
	env := temporalVariables(d.node.Environment(), d.atStart.Temporal.Env())
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{
		EnvLookup: variables(env), DisableFile: env.Get("TEMPORAL_PROFILE")+env.Get("TEMPORAL_CONFIG_FILE") == "",
	})
	if err != nil {
		return nil, err
	}
	options.Namespace = cmp.Or(options.Namespace, namespaceName)
	return d.dial(ctx, options, schemas.Temporal{Address: options.HostPort, Namespace: options.Namespace, External: true})
}

// temporalVariables lays the settings over the node's environment. One that names another server is for that one alone.
func temporalVariables(node, settings environ.Env) environ.Env {
	if named := node.Get("TEMPORAL_ADDRESS"); named != "" && named != settings.Get("TEMPORAL_ADDRESS") {
		return settings
	}
	return node.Merge(settings)
}

// variables implements envconfig.EnvLookup. An empty variable is one that is not set.
type variables environ.Env

func (v variables) Environ() []string { return slices.Clone(v) }

func (v variables) LookupEnv(name string) (string, bool) {
	value := environ.Env(v).Get(name)
	return value, value != ""
}

// adoptExternal makes the namespace if there is none, and gives every open workflow to one that is new.
// It changes no setting of a namespace that was there.
func (d *daemon) adoptExternal(ctx context.Context, e *engine) error {
	describe := &workflowservice.DescribeNamespaceRequest{Namespace: e.access.Namespace}
	found, err := e.WorkflowService().DescribeNamespace(ctx, describe)
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		_, refusal := e.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
			Namespace: e.access.Namespace, WorkflowExecutionRetentionPeriod: durationpb.New(max(d.atStart.Temporal.Retention.Duration, 24*time.Hour)),
		})
		if found, err = e.WorkflowService().DescribeNamespace(ctx, describe); err != nil { // another node may have been first
			err = fmt.Errorf("make the namespace %s: %w", e.access.Namespace, cmp.Or(refusal, err))
		}
	}
	generation := strings.Join([]string{found.GetNamespaceInfo().GetId(), workflows.Epoch}, " ")
	if last := e.generation.Load(); err != nil || last != nil && *last == generation {
		return err
	}
	err = e.addSearchAttributes(ctx)
	if e.unindexed.Store(slices.Contains(refusals, serviceerror.ToStatus(err).Code())); e.unindexed.Load() {
		d.note("add the search attributes", err) // workflows run all the same, and only cannot be searched by seat
	} else if err != nil {
		return err // a new namespace takes a moment to be known
	}
	if e.sharedQueue == sharedQueue {
		// The workers of another ledger in this namespace would find no work to do, and end this one's workflows.
		id, err := d.fleet.ID(ctx)
		if err != nil {
			return err
		}
		e.sharedQueue += "-" + id
	}
	if err = d.fleet.AdoptEngine(ctx, generation); err == nil {
		e.generation.Store(&generation)
	}
	return err
}
