package backend

import "math"

// An Op is an element-wise function of two matrices a and b and two numbers α and β.
type Op int

// The element-wise functions. Those from Constant on ignore b.
const (
	Linear   Op = iota // α·a + β·b; a term whose factor is 0 is not read
	Product            // α·a·b + β
	Quotient           // α·a/b, and 0 where b is 0
	Clamp              // a, limited to [α·b, β·b]
	OrElse             // a, or b where a is NaN

	Constant  // α; a is not read
	Sqrt      // α·√max(a, 0)
	Step      // α where a ≥ 0, else β
	ReLU      // max(α·a, 0)
	Tanh      // tanh(α·a)
	ArcCosine // (√(1 − u²) + (π − arccos u)·u)/2π for u = α·a, limited to [−1, 1]
	Huber     // a²/2 where |a| ≤ α, else α·(|a| − α/2)
	LogCosh   // log cosh a
	Softplus  // log(1 + exp(α·a))
	Sigmoid   // 1/(1 + exp(−α·a))
)

// Eval defines op on one entry. Every backend agrees with it to rounding.
func (op Op) Eval(alpha, a, beta, b float64) float64 {
	switch op {
	case Linear:
		return term(alpha, a) + term(beta, b)
	case Product:
		return alpha*a*b + beta
	case Quotient:
		if b == 0 {
			return 0
		}
		return alpha * a / b
	case Clamp:
		return min(max(a, alpha*b), beta*b)
	case OrElse:
		if math.IsNaN(a) {
			return b
		}
		return a
	case Constant:
		return alpha
	case Sqrt:
		return alpha * math.Sqrt(max(a, 0))
	case Step:
		if a >= 0 {
			return alpha
		}
		return beta
	case ReLU:
		return max(alpha*a, 0)
	case Tanh:
		return math.Tanh(alpha * a)
	case ArcCosine:
		u := min(max(alpha*a, -1), 1)
		return (math.Sqrt((1-u)*(1+u)) + (math.Pi-math.Acos(u))*u) / (2 * math.Pi)
	case Huber:
		if math.Abs(a) <= alpha {
			return a * a / 2
		}
		return alpha * (math.Abs(a) - alpha/2)
	case LogCosh:
		return logCosh(a)
	case Softplus:
		return max(alpha*a, 0) + math.Log1p(math.Exp(-math.Abs(alpha*a)))
	case Sigmoid:
		return 1 / (1 + math.Exp(-alpha*a))
	}
	panic("backend: unknown Op")
}

func logCosh(a float64) float64 {
	if math.Abs(a) > 20 {
		return math.Abs(a) - math.Ln2
	}
	half := math.Sinh(a / 2) // cosh a − 1 = 2 sinh²(a/2) keeps its digits near 0
	return math.Log1p(2 * half * half)
}

func term(factor, value float64) float64 {
	if factor == 0 {
		return 0
	}
	return factor * value
}

// A Reduction turns a column of a, with the same column of b, into one number.
// An empty column gives 0, and NaN spreads.
type Reduction int

// The reductions. All but Dot ignore b.
const (
	Dot    Reduction = iota // Σ a·b
	Sum                     // Σ a
	AbsMax                  // max |a|
)
