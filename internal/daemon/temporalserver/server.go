// Package temporalserver runs the real Temporal server in this process, on a SQLite file.
package temporalserver

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/usher-fleet/usher/internal/daemon/embedded"
	"github.com/usher-fleet/usher/schemas"
)

const (
	clusterName = "usher"
	storeName   = "sqlite"
	loopback    = "127.0.0.1"
)

// The server's own worker service is left out: it runs archival, batch jobs and schedules, which Usher has no use for.
var services = []string{
	string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService),
}

var tuning = dynamicconfig.StaticClient{
	// Timers wait on a clock that stops while a laptop sleeps, so the server must poll them often.
	dynamicconfig.TimerProcessorMaxPollInterval.Key(): 2 * time.Second,
	// This is the shortest timer that can be set.
	dynamicconfig.TimerProcessorMaxTimeShift.Key():          100 * time.Millisecond,
	dynamicconfig.HistoryCacheHostLevelMaxSize.Key():        512,
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
	// Ten deadlines a second use up the default of 20 reads, and some timers then fire two seconds late.
	dynamicconfig.TimerProcessorMaxPollRPS.Key(): 500,
	// A seat's Wake workflow may end and be needed again in the same instant.
	dynamicconfig.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),
	// By default only 10 lists a second are answered, which a script or a few tabs of the UI can pass.
	dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): 1000,
	// This limit is on the events' stored size. In memory they take about ten times as much.
	dynamicconfig.EventsCacheMaxSizeBytes.Key(): 64 << 10,
	// Few workers are enough, since all share one SQLite connection, and each costs memory for its
	// stack.
	dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():      32,
	dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():   32,
	dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key(): 8,
	// There is no other cluster to replicate to.
	dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
	dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,
	dynamicconfig.XDCCacheMaxSizeBytes.Key():                                0, // the smallest that it allows
}

// Start implements embedded.Start.
func Start(cfg embedded.Config) (schemas.Temporal, error) {
	reused, err := prepareStore(cfg)
	if err != nil {
		return schemas.Temporal{}, fmt.Errorf("prepare %s: %w", cfg.File, err)
	}
	access, err := issueCredentials(cfg.Credentials)
	if err != nil {
		return schemas.Temporal{}, fmt.Errorf("issue Temporal's certificate: %w", err)
	}
	ports, err := freePorts(len(services))
	if err != nil {
		return schemas.Temporal{}, err
	}
	access.Namespace, access.Address = cfg.Namespace, address(ports[0])

	server, err := temporal.NewServer(options(cfg, access, ports)...)
	if err == nil {
		err = server.Start()
	}
	if err != nil && reused {
		err = errors.Join(err, os.Remove(cfg.File)) // the store may be the cause, so the next start makes a new one
	}
	return access, err
}

func options(cfg embedded.Config, access schemas.Temporal, ports []int) []temporal.ServerOption {
	server := &config.Config{
		Global: config.Global{
			Membership: config.Membership{BroadcastAddress: loopback},
			TLS:        config.RootTLS{Frontend: mutualTLS(access), Internode: mutualTLS(access)},
		},
		Persistence: config.Persistence{
			DefaultStore: storeName, VisibilityStore: storeName, NumHistoryShards: 1,
			// A power cut may cost the last commits. The daemon queues all open work again after each boot.
			DataStores: map[string]config.DataStore{storeName: {SQL: sqlConfig(cfg.File, "wal", "normal")}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: access.Address},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services:            map[string]config.Service{},
	}
	// The server demands an address for its worker service, though it never calls it.
	hosts := map[primitives.ServiceName]static.Hosts{primitives.WorkerService: static.SingleLocalHost(access.Address)}
	for i, name := range services {
		server.Services[name] = config.Service{RPC: config.RPC{GRPCPort: ports[i], BindOnIP: loopback}}
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(address(ports[i]))
	}
	return []temporal.ServerOption{
		temporal.WithConfig(server),
		temporal.ForServices(services),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(tuning),
		temporal.WithLogger(logger{cfg.Log, cfg.Fatal}),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()), // the certificate is the credential
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper {
			return authorization.NewNoopClaimMapper()
		}),
	}
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// freePorts picks ports below the kernel's range for outgoing connections, so that no such
// connection takes one before the server listens on it. They are above those of workers.
func freePorts(n int) ([]int, error) {
	const lowest, span = 26000, 6000
	var ports []int
	for range 100 {
		port := lowest + rand.N(span)
		listener, err := net.Listen("tcp", address(port))
		if err != nil {
			continue
		}
		defer listener.Close()
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, errors.New("found no free port on " + loopback)
}
