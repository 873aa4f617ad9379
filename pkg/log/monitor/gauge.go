package monitor

import "github.com/prometheus/client_golang/prometheus"

// Gauge is a metric that is read afresh at each scrape, so a series is gone as soon as what it describes is.
type Gauge struct{ desc *prometheus.Desc }

// NewGauge describes one.
func NewGauge(name, help string, labels ...string) Gauge {
	return Gauge{prometheus.NewDesc(name, help, labels, nil)}
}

// Scrape takes the values of one scrape.
type Scrape chan<- prometheus.Metric

// Set gives a series its value, once.
func (s Scrape) Set(g Gauge, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(g.desc, prometheus.GaugeValue, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(g.desc, err)
	}
	s <- metric
}

// Flag is [Scrape.Set] with 1 for true and 0 for false.
func (s Scrape) Flag(g Gauge, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.Set(g, value, labels...)
}

type scraper func(Scrape)

func (scraper) Describe(chan<- *prometheus.Desc)           {}
func (s scraper) Collect(metrics chan<- prometheus.Metric) { s(metrics) }
