// The backend's own kernels. `go generate` compiles them to kernels.ptx, and the
// test double compiles them for the host.
//
// No thread reads what another thread of its launch writes, so there is no
// shared memory, barrier or atomic, and no result depends on the grid.
// Every parameter is 64 bits wide, as gorgonia.org/cu requires.

typedef long long Int;
typedef unsigned long long Word;

#ifdef __CUDACC__ // the double has pointers that check their bounds
typedef const double *Input;
typedef double *Output;
#endif

#define KERNEL extern "C" __global__ void
// Every kernel starts with the shape of its work; see each.
#define SHAPE Int rows, Int cols, Int across
#define VIEW(Pointer, name) Pointer name, Int name##RowStride, Int name##ColStride
#define AT(name, i, j) name[(i) * name##RowStride + (j) * name##ColStride]

// each shares the entries of the shape among the threads. Neighbouring threads
// take neighbouring rows, or neighbouring columns if across.
template <class Visit> __device__ void each(SHAPE, Visit visit) {
  Int width = across ? cols : rows, height = across ? rows : cols;
  for (Int y = (Int)blockIdx.y * blockDim.y + threadIdx.y; y < height; y += (Int)gridDim.y * blockDim.y)
    for (Int x = (Int)blockIdx.x * blockDim.x + threadIdx.x; x < width; x += (Int)gridDim.x * blockDim.x)
      visit(across ? y : x, across ? x : y);
}

// Unlike fmax and fmin, these spread NaN.
__device__ inline double larger(double a, double b) { return a > b || a != a ? a : b; }
__device__ inline double smaller(double a, double b) { return a < b || a != a ? a : b; }

__device__ inline double notANumber() { return __longlong_as_double(0x7ff8000000000000); }

// magnitude rounds |x| down to a normal power of two, by which scaling is exact.
__device__ inline double magnitude(double x) {
  Int exponent = __double_as_longlong(x) & 0x7ff0000000000000;
  return __longlong_as_double(exponent ? exponent : 1LL << 52);
}

// backend.Op, after some of this backend's own.
enum Op {
  UnlessFailed = -4, NormalizeFinite, Normalize, Restore,
  Linear, Product, Quotient, Clamp, OrElse,
  Constant, Sqrt, Step, ReLU, Tanh, ArcCosine, Huber, LogCosh, Softplus, Sigmoid
};

__device__ inline double evaluate(int op, double alpha, double a, double beta, double b) {
  const double pi = 3.14159265358979323846, ln2 = 0.69314718055994530942;
  switch (op) {
  case UnlessFailed: return (unsigned)__double_as_longlong(b) ? notANumber() : a; // cuSOLVER's info is the low half
  case NormalizeFinite: return b - b == 0 ? a / magnitude(b) : 0;
  case Normalize: return a / magnitude(b);
  case Restore: return a * magnitude(b);
  case Linear: return alpha * a + beta * b;
  case Product: return alpha * a * b + beta;
  case Quotient: return b == 0 ? 0 : alpha * a / b;
  case Clamp: return smaller(larger(a, alpha * b), beta * b);
  case OrElse: return a != a ? b : a;
  case Sqrt: return alpha * sqrt(larger(a, 0));
  case Step: return a >= 0 ? alpha : beta;
  case ReLU: return larger(alpha * a, 0);
  case Tanh: return tanh(alpha * a);
  case ArcCosine: {
    double u = smaller(larger(alpha * a, -1), 1);
    return (sqrt((1 - u) * (1 + u)) + (pi - acos(u)) * u) / (2 * pi);
  }
  case Huber: return fabs(a) <= alpha ? a * a / 2 : alpha * (fabs(a) - alpha / 2);
  case LogCosh: {
    if (fabs(a) > 20) return fabs(a) - ln2;
    double half = sinh(a / 2);
    return log1p(2 * half * half);
  }
  case Softplus: return larger(alpha * a, 0) + log1p(exp(-fabs(alpha * a)));
  case Sigmoid: return 1 / (1 + exp(-alpha * a));
  default: return alpha;
  }
}

KERNEL mapEntries(SHAPE, Int op, double alpha, VIEW(Input, a), double beta, VIEW(Input, b), VIEW(Output, out)) {
  bool readA = op == Linear ? alpha != 0 : op != Constant;
  bool readB = op == Linear ? beta != 0 : op < Constant;
  each(rows, cols, across, [&](Int i, Int j) {
    AT(out, i, j) = evaluate(op, alpha, readA ? AT(a, i, j) : 0, beta, readB ? AT(b, i, j) : 0);
  });
}

enum Reduction { Dot, Sum, AbsMax }; // backend.Reduction

// reduceColumns sets row i of out to the reduction of rows i, i + rows, … of a
// and b, which have length rows in all.
KERNEL reduceColumns(SHAPE, Int op, Int length, VIEW(Input, a), VIEW(Input, b), VIEW(Output, out)) {
  each(rows, cols, across, [&](Int i, Int j) {
    double total = 0;
    if (op == Dot) { // a loop without a branch keeps several loads in flight
#pragma unroll 4
      for (Int k = i; k < length; k += rows) total += AT(a, k, j) * AT(b, k, j);
    } else if (op == Sum) {
#pragma unroll 4
      for (Int k = i; k < length; k += rows) total += AT(a, k, j);
    } else {
#pragma unroll 4
      for (Int k = i; k < length; k += rows) total = larger(total, fabs(AT(a, k, j)));
    }
    AT(out, i, j) = total;
  });
}

// weighColumns sets out to count copies of x, side by side, and scales the columns
// of copy k by the roots of column k of weights.
KERNEL weighColumns(SHAPE, Int count, VIEW(Input, x), VIEW(Input, weights), VIEW(Output, out)) {
  each(rows, cols, across, [&](Int i, Int j) {
    double value = AT(x, i, j);
#pragma unroll 1
    for (Int k = 0; k < count; k++) AT(out, i, k * cols + j) = value * sqrt(AT(weights, j, k));
  });
}

// Matrices of float32 hold two rows in each 64-bit value, the upper one first.
__device__ inline double pairOf(float upper, float lower) {
  return __longlong_as_double((Word)__float_as_uint(lower) << 32 | __float_as_uint(upper));
}
__device__ inline float halfOf(double pair, Int row) { return __uint_as_float((Word)__double_as_longlong(pair) >> row % 2 * 32); }

// narrowPairs sets pairs to x·diag(scales) in float32, with zeros below the length rows of x.
KERNEL narrowPairs(SHAPE, Int length, VIEW(Input, x), VIEW(Input, scales), VIEW(Output, pairs)) {
  each(rows, cols, across, [&](Int p, Int j) {
    auto entry = [&](Int i) { return i < length ? (float)(AT(x, i, j) * AT(scales, j, 0)) : 0.0f; };
    AT(pairs, p, j) = pairOf(entry(2 * p), entry(2 * p + 1));
  });
}

// addWidened adds count squares of float32, which lie side by side, to the lower triangle of c.
KERNEL addWidened(SHAPE, Int count, VIEW(Input, pairs), VIEW(Output, c)) {
  each(rows, cols, across, [&](Int i, Int j) {
    if (i < j) return;
    double total = AT(c, i, j);
#pragma unroll 4
    for (Int k = 0; k < count; k++) total += halfOf(AT(pairs, i / 2, k * cols + j), i);
    AT(c, i, j) = total;
  });
}

enum NumberKind { Unsigned, Signed, Float, Boolean, Genotype }; // backend.NumberKind

// fromFloat16 puts the exponent and the fraction in those of a double, and mends the exponent's bias.
__device__ inline double fromFloat16(Word bits) {
  Word size = bits & 0x7fff;
  double value = size >= 0x7c00 ? __longlong_as_double(0x7ffULL << 52 | size << 42)
                                : __longlong_as_double(size << 42) * __longlong_as_double((2 * 1023LL - 15) << 52);
  return bits >> 15 ? -value : value;
}

// widenPacked follows backend.Packed.At. The columns start stride bits apart, and no number lies in two words.
KERNEL widenPacked(SHAPE, Int kind, Int width, Int stride, VIEW(Input, words), VIEW(Output, out)) {
  each(rows, cols, across, [&](Int i, Int j) {
    Word start = j * stride + i * width;
    Word bits = (Word)__double_as_longlong(AT(words, (Int)(start / 64), 0)) >> start % 64 & ((1ULL << width) - 1);
    double value = bits;
    if (kind == Signed) value = (Int)(bits << (64 - width)) >> (64 - width);
    if (kind == Float) value = width == 16 ? fromFloat16(bits) : __uint_as_float(bits);
    if (kind == Boolean) value = bits != 0;
    if (kind == Genotype) value = bits == 0 ? 2 : bits == 1 ? notANumber() : 3 - value;
    AT(out, i, j) = value;
  });
}

KERNEL gatherColumns(SHAPE, VIEW(Input, a), VIEW(Input, columns), VIEW(Output, out)) {
  each(rows, cols, across, [&](Int i, Int j) { AT(out, i, j) = AT(a, i, (Int)AT(columns, 0, j)); });
}

// A scan cuts each row into runs of span columns, one for each thread. scanEnds
// finds the value on which each whole run would end, were it the first.
KERNEL scanEnds(SHAPE, Int span, double rho, VIEW(Input, a), VIEW(Output, ends)) {
  each(rows, cols, across, [&](Int i, Int run) {
    double value = AT(a, i, run * span);
#pragma unroll 4
    for (Int j = run * span + 1; j < (run + 1) * span; j++) value = AT(a, i, j) + rho * value;
    AT(ends, i, run) = value;
  });
}

// scanRuns scans each run of a, which has length columns. decay is rho to the power span.
KERNEL scanRuns(SHAPE, Int span, Int length, double rho, double decay, VIEW(Input, ends), VIEW(Output, a)) {
  each(rows, cols, across, [&](Int i, Int run) {
    double value = 0;
#pragma unroll 4
    for (Int earlier = 0; earlier < run; earlier++) value = AT(ends, i, earlier) + decay * value;
    for (Int j = run * span; j < (run + 1) * span && j < length; j++) AT(a, i, j) = value = AT(a, i, j) + rho * value;
  });
}

// fillUpper sets the entries above the diagonal to their mirror images, or to 0.
KERNEL fillUpper(SHAPE, Int mirror, VIEW(Output, a)) {
  each(rows, cols, across, [&](Int i, Int j) {
    if (i < j) AT(a, i, j) = mirror ? AT(a, j, i) : 0.0;
  });
}

enum Distribution { Gaussian, Rademacher, Uniform }; // backend.Distribution

__device__ inline double openUnit(unsigned low, unsigned high) {
  return ((double)(((Word)high << 32 | low) >> 12) + 0.5) / (1LL << 52);
}

// drawPairs follows backend.Sample. Its shape has a row for each pair of rows
// that meets the window [firstRow, firstRow + length).
KERNEL drawPairs(SHAPE, Int distribution, Word key, Int firstRow, Int firstColumn, Int length, VIEW(Output, out)) {
  each(rows, cols, across, [&](Int p, Int j) {
    Word pair = firstRow / 2 + p, column = firstColumn + j;
    unsigned c0 = pair, c1 = pair >> 32, c2 = column, c3 = column >> 32, k0 = key, k1 = key >> 32;
#pragma unroll
    for (int round = 0; round < 10; round++) { // Philox4x32-10
      Word product0 = (Word)0xD2511F53u * c0, product2 = (Word)0xCD9E8D57u * c2;
      c0 = (unsigned)(product2 >> 32) ^ c1 ^ k0, c1 = product2;
      c2 = (unsigned)(product0 >> 32) ^ c3 ^ k1, c3 = product0;
      k0 += 0x9E3779B9u, k1 += 0xBB67AE85u;
    }
    double u = openUnit(c0, c1), v = openUnit(c2, c3), even, odd;
    if (distribution == Gaussian) {
      double radius = sqrt(-2 * log(u));
      sincospi(2 * v, &odd, &even);
      even *= radius, odd *= radius;
    } else if (distribution == Rademacher) {
      even = u > 0.5 ? 1 : -1, odd = v > 0.5 ? 1 : -1;
    } else {
      const double sqrt12 = 3.46410161513775458705;
      even = (u - 0.5) * sqrt12, odd = (v - 0.5) * sqrt12;
    }
    Int i = 2 * (Int)pair - firstRow;
    if (i >= 0) AT(out, i, j) = even;
    if (i + 1 < length) AT(out, i + 1, j) = odd;
  });
}
