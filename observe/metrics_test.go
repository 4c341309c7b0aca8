package observe_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/wefttest"
	"github.com/weft/weft/observe"
)

type meters struct {
	*sdk.MeterProvider
	reader *sdk.ManualReader
}

func newMeters() meters {
	reader := sdk.NewManualReader()
	return meters{sdk.NewMeterProvider(sdk.WithReader(reader)), reader}
}

func metersOf(t *testing.T, w *weft.Worker) meters {
	t.Helper()
	m := newMeters()
	_, err := observe.RegisterMetrics(w, m)
	require.NoError(t, err)
	return m
}

// collect returns each value by "name{key=value,...}".
func (m meters) collect(t *testing.T) map[string]float64 {
	t.Helper()
	var collected metricdata.ResourceMetrics
	require.NoError(t, m.reader.Collect(t.Context(), &collected))
	values := map[string]float64{}
	for _, scope := range collected.ScopeMetrics {
		for _, metric := range scope.Metrics {
			name := func(labels attribute.Set) string {
				return metric.Name + "{" + labels.Encoded(attribute.DefaultEncoder()) + "}"
			}
			switch data := metric.Data.(type) {
			case metricdata.Sum[int64]:
				for _, point := range data.DataPoints {
					values[name(point.Attributes)] = float64(point.Value)
				}
			case metricdata.Gauge[float64]:
				for _, point := range data.DataPoints {
					values[name(point.Attributes)] = point.Value
				}
			}
		}
	}
	return values
}

func TestMetricsFollowTrafficAndCountersOutliveTheEndpoint(t *testing.T) {
	wefttest.Transports.Remote().Auto().Pairs(t, func(t *testing.T, a, b wefttest.Side) {
		m := metersOf(t, b.Worker)
		b.StartRecv(t.Context(), weft.Exact(7), weft.Bytes(nil))
		b.Start(8, wefttest.Large)
		a.Say(t, 1, 100)
		a.Say(t, 2, 50)
		require.NoError(t, a.Flush(t.Context()))
		wefttest.Until(func() bool { return b.Stats().Sent.Rendezvous.Messages > 0 })
		counters := map[string]float64{
			"weft.operations{direction=received,protocol=inline}": 2,
			"weft.payload{direction=received,protocol=inline}":    150,
			"weft.operations{direction=sent,protocol=rendezvous}": 1,
			"weft.payload{direction=sent,protocol=rendezvous}":    wefttest.Large,
		}
		values, endpoints := m.collect(t), "weft.endpoints{transport="+b.Transport()+"}"
		require.Subset(t, values, counters)
		require.Subset(t, values, map[string]float64{
			endpoints: 1, "weft.lanes{state=used,transport=" + b.Transport() + "}": 1,
			"weft.posted{space=(default)}": 1, "weft.unmatched{space=(default)}": 2, "weft.credit.pool{}": 64 << 20,
		})
		require.Greater(t, values["weft.memory{use=unmatched}"], 150.0)
		for _, age := range []string{"weft.posted.age{space=(default)}", "weft.unmatched.age{space=(default)}", "weft.send.age{}"} {
			require.Positive(t, values[age], age)
			require.Less(t, values[age], wefttest.Patience.Seconds(), age)
		}

		require.NoError(t, a.Close())
		wefttest.Until(func() bool { return m.collect(t)[endpoints] == 0 })
		require.Subset(t, m.collect(t), counters)
	})
}

func TestPeersCannotAddALabel(t *testing.T) {
	wefttest.Guard(t)
	server := wefttest.Listen(t)
	_, err := server.Space("ours")
	require.NoError(t, err)
	m := metersOf(t, server.Worker)
	first, _ := server.Connect(t)
	sayIn(t, first, "ours")
	before := slices.Sorted(maps.Keys(m.collect(t)))

	const peers = 5
	for i := range peers {
		w := wefttest.NewWorker(t)
		e, err := w.Dial(t.Context(), server.Address(), weft.ClientID(fmt.Sprint("client", i), nil))
		require.NoError(t, err)
		for _, name := range []string{fmt.Sprint("space", i), hostileName, "(default)"} {
			sayIn(t, wefttest.Side{Endpoint: e, Worker: w}, name)
		}
	}
	values := m.collect(t)
	require.Equal(t, before, slices.Sorted(maps.Keys(values)))
	require.Subset(t, values, map[string]float64{
		"weft.unmatched{space=ours}": 1, "weft.unmatched{space=(other)}": 3 * peers, "weft.unmatched{space=(default)}": 0,
	})
}

func TestWorkersShareAProviderUntilTheyUnregister(t *testing.T) {
	wefttest.Guard(t)
	m := newMeters()
	first, err := observe.RegisterMetrics(wefttest.NewWorker(t), m, attribute.String("worker", "first"))
	require.NoError(t, err)
	_, err = observe.RegisterMetrics(wefttest.NewWorker(t), m, attribute.String("worker", "second"))
	require.NoError(t, err)
	require.Subset(t, m.collect(t), map[string]float64{"weft.credit.pool{worker=first}": 64 << 20, "weft.credit.pool{worker=second}": 64 << 20})

	require.NoError(t, first.Unregister())
	values := m.collect(t)
	require.Contains(t, values, "weft.memory{use=lanes,worker=second}")
	require.NotContains(t, fmt.Sprint(values), "first")
}

func TestManualHasEachMetric(t *testing.T) {
	wefttest.Guard(t)
	manual, err := os.ReadFile("../docs/observe.md")
	require.NoError(t, err)
	a, _ := wefttest.Pair(t)
	for series := range metersOf(t, a.Worker).collect(t) {
		name, _, _ := strings.Cut(series, "{")
		require.Contains(t, string(manual), "`"+name+"`")
	}
}
