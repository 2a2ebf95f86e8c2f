/* y = x kernel + bias, for each of `rows` rows. The kernel is `width` x `units`. */
static void dense(const float *restrict x, int rows, int width, const float *restrict kernel,
                  const float *restrict bias, int units, float *restrict y)
{
    for (int row = 0; row < rows; ++row, x += width, y += units) {
        for (int u = 0; u < units; ++u) y[u] = bias[u];
        for (int i = 0; i < width; ++i)
            for (int u = 0; u < units; ++u) y[u] += x[i] * kernel[i * units + u];
    }
}

/* y += x kernel, for one row. */
static void accumulate(const float *restrict x, int width, const float *restrict kernel, int units,
                       float *restrict y)
{
    for (int i = 0; i < width; ++i)
        for (int u = 0; u < units; ++u) y[u] += x[i] * kernel[i * units + u];
}

static void copy(const float *x, int count, float *y)
{
    for (int i = 0; i < count; ++i) y[i] = x[i];
}

static void clear(float *y, int count)
{
    for (int i = 0; i < count; ++i) y[i] = 0.0f;
}

/* Along `steps` steps of `width` channels, with zeros beyond the ends. */
static void convolve(const float *x, int steps, int width, const float *kernel, const float *bias,
                     int size, int stride, int dilation, int padding, int outputs, int filters,
                     float *y)
{
    for (int t = 0; t < outputs; ++t, y += filters) {
        copy(bias, filters, y);
        for (int k = 0; k < size; ++k) {
            const int at = t * stride + k * dilation - padding;
            if (at >= 0 && at < steps)
                accumulate(x + at * width, width, kernel + k * width * filters, filters, y);
        }
    }
}

/* One step of a causal convolution. `past` is a ring of the earlier steps, oldest at `*oldest`. */
static void convolve_step(const float *x, int width, const float *kernel, const float *bias,
                          int size, int dilation, float *past, int *oldest, int filters, float *y)
{
    const int length = (size - 1) * dilation;
    copy(bias, filters, y);
    for (int k = 0, at = *oldest; k < size - 1; ++k, at += dilation) {
        if (at >= length) at -= length;
        accumulate(past + at * width, width, kernel + k * width * filters, filters, y);
    }
    accumulate(x, width, kernel + (size - 1) * width * filters, filters, y);
    copy(x, width, past + *oldest * width);
    if (++*oldest == length) *oldest = 0;
}

static float sigmoid(float x)
{
    return 1.0f / (1.0f + expf(-x));
}

/* The gates are reset, update, new. `work` has room for six times the units. */
static void gru(const float *x, int steps, int width, const float *input_kernel,
                const float *hidden_kernel, const float *bias, int units, float *hidden,
                float *work, float *y)
{
    float *drive = work, *echo = work + 3 * units;
    for (int t = 0; t < steps; ++t, x += width, y += units) {
        dense(x, 1, width, input_kernel, bias, 3 * units, drive);
        clear(echo, 3 * units);
        accumulate(hidden, units, hidden_kernel, 3 * units, echo);
        for (int u = 0; u < units; ++u) {
            const float reset = sigmoid(drive[u] + echo[u]);
            const float update = sigmoid(drive[units + u] + echo[units + u]);
            const float fresh = tanhf(drive[2 * units + u] + reset * echo[2 * units + u]);
            y[u] = hidden[u] = fresh + update * (hidden[u] - fresh);
        }
    }
}

/* The gates are input, forget, new, output. The cell state follows the hidden one. */
static void lstm(const float *x, int steps, int width, const float *input_kernel,
                 const float *hidden_kernel, const float *bias, int units, float *hidden,
                 float *gates, float *y)
{
    float *cell = hidden + units;
    for (int t = 0; t < steps; ++t, x += width, y += units) {
        dense(x, 1, width, input_kernel, bias, 4 * units, gates);
        accumulate(hidden, units, hidden_kernel, 4 * units, gates);
        for (int u = 0; u < units; ++u) {
            cell[u] = sigmoid(gates[units + u]) * cell[u]
                    + sigmoid(gates[u]) * tanhf(gates[2 * units + u]);
            y[u] = hidden[u] = sigmoid(gates[3 * units + u]) * tanhf(cell[u]);
        }
    }
}

/* Centres and scales each row over its channels. */
static void normalize(const float *x, int rows, int width, const float *scale, const float *bias,
                      float epsilon, float *y)
{
    for (int row = 0; row < rows; ++row, x += width, y += width) {
        float mean = 0.0f, squares = 0.0f;
        for (int i = 0; i < width; ++i) mean += x[i];
        mean /= (float)width;
        for (int i = 0; i < width; ++i) squares += (x[i] - mean) * (x[i] - mean);
        const float factor = 1.0f / sqrtf(squares / (float)width + epsilon);
        for (int i = 0; i < width; ++i) y[i] = (x[i] - mean) * factor * scale[i] + bias[i];
    }
}

static void rescale(const float *x, int rows, int width, const float *factor, const float *offset,
                    float *y)
{
    for (int i = 0; i < rows * width; ++i) y[i] = x[i] * factor[i % width] + offset[i % width];
}

/* Each code's vector. A code that the table lacks gives zeros. */
static void embed(const float *codes, int rows, const float *table, int levels, int size, float *y)
{
    for (int row = 0; row < rows; ++row, y += size) {
        if (codes[row] >= 0.0f && codes[row] < (float)levels)
            copy(table + (int)codes[row] * size, size, y);
        else
            clear(y, size);
    }
}

/* Each number through a broken line of its own, which is flat beyond its ends. */
static void warp(const float *x, int width, const float *knots, const float *slopes,
                 const float *start, int pieces, float *y)
{
    copy(start, width, y);
    for (int p = 0; p < pieces; ++p, knots += width, slopes += width)
        for (int i = 0; i < width; ++i) {
            const float above = x[i] > knots[i] ? x[i] : knots[i];
            y[i] += slopes[i] * ((above < knots[width + i] ? above : knots[width + i]) - knots[i]);
        }
}

/* Each number's `count` waves, which are nearly sines, mixed down to `size` features. */
static void waves(const float *x, int width, const float *frequency, const float *phase,
                  const float *mix, int count, int size, float *y)
{
    clear(y, width * size);
    for (int i = 0; i < width; ++i)
        for (int w = i * count; w < (i + 1) * count; ++w) {
            float turn = x[i] * frequency[w] + phase[w];
            turn -= floorf(turn + 0.5f);
            turn *= 8.0f * (1.0f - 2.0f * fabsf(turn));
            accumulate(&turn, 1, mix + w * size, size, y + i * size);
        }
}

static void softmax(const float *x, int rows, int width, float *y)
{
    for (int row = 0; row < rows; ++row, x += width, y += width) {
        float largest = x[0], sum = 0.0f;
        for (int i = 1; i < width; ++i) largest = fmaxf(largest, x[i]);
        for (int i = 0; i < width; ++i) sum += y[i] = expf(x[i] - largest);
        for (int i = 0; i < width; ++i) y[i] /= sum;
    }
}

/* The largest value, or the mean, of each window of `size` steps. */
static void pool(const float *x, int width, int size, int stride, int is_max, int outputs, float *y)
{
    for (int t = 0; t < outputs; ++t, x += stride * width, y += width)
        for (int i = 0; i < width; ++i) {
            float found = x[i];
            for (int k = 1; k < size; ++k)
                found = is_max ? fmaxf(found, x[k * width + i]) : found + x[k * width + i];
            y[i] = is_max ? found : found / (float)size;
        }
}

/* Copies `count` channels of each row between arrays of different widths. */
static void copy_channels(const float *x, int x_width, int rows, int count, float *y, int y_width)
{
    for (int row = 0; row < rows; ++row) copy(x + row * x_width, count, y + row * y_width);
}

/* For each row, the blocks of `size` values at the given places. */
static void gather(const float *x, int rows, int width, const int *places, int count, int size,
                   float *y)
{
    for (int row = 0; row < rows; ++row, x += width)
        for (int i = 0; i < count; ++i, y += size) copy(x + places[i] * size, size, y);
}

/* A missing value becomes the last known one. */
static double hold(double value, double *last)
{
    if (!isnan(value)) *last = value;
    return *last;
}

static double within(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}
