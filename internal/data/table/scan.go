package table

// These two loops run over every value of X, on the host. In plain Go each takes several
// times as long as a product with those values, so they use AVX2 where there is that.

// rangeOf passes over NaN.
func rangeOf[T storedNumber](values []T) Range {
	var r Range
	if wide, ok := any(values).([]float64); ok {
		if count := inVectors(len(wide)); count > 0 {
			r[0], r[1] = extremesInVectors(wide[:count])
			values = values[count:]
		}
	}
	least, greatest := T(r[0]), T(r[1])
	for _, value := range values {
		if value < least {
			least = value
		}
		if value > greatest {
			greatest = value
		}
	}
	return Range{float64(least), float64(greatest)}
}

// squaredDistance returns the sum of (factor × (value − centre))², and the range of the values.
func squaredDistance(values []float64, centers, factors []float32) (sum float64, r Range) {
	centers, factors = centers[:len(values)], factors[:len(values)]
	count := inVectors(len(values))
	if count > 0 {
		sum, r[0], r[1] = distanceInVectors(values[:count], centers, factors)
	}
	for k := count; k < len(values); k++ {
		term := float64(factors[k]) * (values[k] - float64(centers[k]))
		sum += term * term
	}
	return sum, r.with(rangeOf(values[count:]))
}
