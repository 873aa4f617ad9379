package demand

// features are the signs that the next step will differ from its season. See [predictor.features].
type features [7]float64

// firstWeights lean on the latest traffic, and count for as much as a few observations.
var firstWeights = features{0.5, 0.3, 0.2}

const firstWeightsWorth = 8

// regression is a least-squares fit that forgets.
type regression struct {
	Weights features
	// The normal equations, and the mean square of what is being fitted.
	Products [len(features{})]features
	Targets  features
	Scale    average
}

func (r *regression) predict(x features) (y float64) {
	for i := range x {
		y += r.Weights[i] * x[i]
	}
	return y
}

// learn adds an example, of which it keeps a share of the earlier ones.
func (r *regression) learn(x features, y, keep float64) {
	for i := range x {
		r.Targets[i] = keep*r.Targets[i] + x[i]*y
		for j := range x {
			r.Products[i][j] = keep*r.Products[i][j] + x[i]*x[j]
		}
	}
	miss := y - r.predict(x)
	r.Scale.add(miss*miss, 1, 100)
	r.improve()
}

// improve is a Gauss-Seidel sweep. The equations change little with each example, so one keeps up with them.
func (r *regression) improve() {
	ridge := firstWeightsWorth*r.Scale.Mean + 1e-12
	for i, row := range r.Products {
		residual := r.Targets[i] - r.predict(row) + ridge*(firstWeights[i]-r.Weights[i])
		r.Weights[i] += residual / (row[i] + ridge)
	}
}
