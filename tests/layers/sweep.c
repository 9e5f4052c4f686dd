/* Usage: test_layers_sweep [cpu|gpu|flipped|all]
 * Random layers in random memory, against the reference. Each call must repeat its bits and leave
 * the gaps alone. With no argument the general variant gets every type and arrangement. A new one
 * of those costs the other variants a program, so only `all` gives them more than float32 in two
 * layouts. `flipped` is `cpu` with the batch reversed. CLPOOL_TEST_KIND keeps one kind. */
#include "cases.h"
#include "support/arrangement.h"
#include "support/device.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    UNTOUCHED = 0x7b,
    ALL_TERMS = 1 << 30
};

static const struct {
    const char *kind, *extras[6];
} subjects[] = {
    {"add", {""}},
    {"relu", {""}},
    {"silu", {""}},
    {"reduce_sum", {"", "axes=255", "axes=2", "axes=5", "axes=1"}},
    {"reduce_variance", {"", "axes=12", "axes=255", "axes=2"}},
    {"reduce_max", {"axes=2", "axes=255", "", "axes=9"}},
    {"batch_norm", {"", "residual,then=relu", "running", "running,then=leaky_relu"}},
    {"group_norm", {"groups=2", "groups=1", "groups=2,residual,then=silu"}},
    {"softmax", {"", "last"}},
    {"log_softmax", {"", "last"}},
    {"cross_entropy", {"", "soft", "each", "soft,each"}},
    {"gather", {"", "last,select", "select", "last"}},
    {"uniform", {""}},
    {"normal", {""}},
    {"bernoulli", {""}},
    {"dropout", {""}},
    {"sgd", {""}},
    {"adam", {""}},
    {"resize",
     {"", "percent=37,exact", "percent=310,aligned", "nearest", "percent=61",
      "percent=130,nearest"}},
    {"pad", {"", "border=1,reflect", "border=5,replicate", "circular", "border=-1"}},
    {"matmul", {"out=21", "out=3,residual,then=relu", "out=70,then=clamp", "out=1"}},
};

static const char *tier = "";

static void ignore_gaps(const ref_tensor *output) {
    const uint64_t untouched = UNTOUCHED * 0x0101010101010101U;
    size_t size = ref_dtype_size(output->view.dtype);
    for (int64_t e = 0; e < ref_element_count(&output->view); e++)
        memcpy((char *)output->data + (size_t)ref_position(&output->view, e) * size, &untouched,
               size);
}

static arrangement draw_arrangement(random_source *source, bool is_output) {
    arrangement how = {ORDER_PERMUTED, random_bits(source),
                       .reversed = one_in(source, 3) ? (unsigned)random_bits(source) : 0,
                       .offset = (int)random_between(source, 0, 9)};
    how.broadcast = !is_output && one_in(source, 4) ? 1u << random_between(source, 0, 2) : 0;
    for (int axis = 0; axis < AXIS_LIMIT; axis++)
        how.gaps[axis] = one_in(source, 4) ? (int)random_between(source, 1, 3) : 0;
    return how;
}

static size_t bytes_of(const ref_tensor *t) {
    return (size_t)clpool_tensor_bytes(&t->view);
}

static void stage(case_call *call, int arg, bool is_wild, random_source *source) {
    ref_tensor *t = &call->args[arg];
    bool is_output = call->outputs >> arg & 1;
    arrangement how = draw_arrangement(source, is_output);
    if (strcmp(tier, "flipped") == 0)
        how = (arrangement){(axis_order)call->layer->row.layout, .reversed = 1u << BATCH_AXIS};
    if ((is_wild || strcmp(tier, "flipped") == 0) && t->view.rank > 1)
        arrange(&how, true, &t->view);
    t->data = memset(malloc(bytes_of(t)), is_output ? UNTOUCHED : 0, bytes_of(t));
    const case_family *family = call->layer->family;
    bool is_noise = !is_output && !(family->draw && family->draw(call->layer, call->slots[arg], t));
    for (int64_t e = 0; is_noise && e < ref_element_count(&t->view); e++)
        ref_set(t, e, ref_real(random_real(source, -3, 3)));
    ck_assert_ok(clpool_allocate(test_runtime(), &t->view));
    ck_assert(!clEnqueueWriteBuffer(clpool_runtime_queue(test_runtime()), t->view.buffer, CL_TRUE,
                                    0, bytes_of(t), t->data, 0, NULL, NULL));
}

static void fetch(const ref_tensor *t, void *to) {
    ck_assert(!clEnqueueReadBuffer(clpool_runtime_queue(test_runtime()), t->view.buffer, CL_TRUE, 0,
                                   bytes_of(t), to, 0, NULL, NULL));
}

#define EACH_ARG(t, call, among)                                                                   \
    for (ref_tensor * (t) = (call)->args; (t) < (call)->args + (call)->count; (t)++)               \
        if ((t)->view.rank && (among) >> ((t) - (call)->args) & 1)

static bool run_call(case_call *call, const char *variant, bool is_wild, random_source *source,
                     const char *title) {
    EACH_ARG (t, call, ~0u)
        stage(call, (int)(t - call->args), is_wild, source);
    clpool_launch launch = {.variant = variant};
    clpool_status status = invoke_call(test_runtime(), call, &launch);
    ck_assert_msg(status == CLPOOL_OK || status == CLPOOL_UNSUPPORTED, "%s: %s", title,
                  clpool_last_error());
    char message[CASE_MESSAGE_SIZE];
    EACH_ARG (t, call, call->outputs)
        fetch(t, t->data);
    ck_assert_msg(status || call->layer->family->verify(call, ALL_TERMS, message), "%s: %s", title,
                  message);
    ck_assert_int_eq(invoke_call(test_runtime(), call, &launch), status);
    EACH_ARG (t, call, call->outputs) {
        unsigned char *again = malloc(bytes_of(t));
        fetch(t, again);
        ck_assert_msg(memcmp(again, t->data, bytes_of(t)) == 0, "%s: the bits differ", title);
        ignore_gaps(t);
        ck_assert_msg(memcmp(memset(again, UNTOUCHED, bytes_of(t)), t->data, bytes_of(t)) == 0,
                      "%s: a gap is written", title);
        free(again);
    }
    EACH_ARG (t, call, ~0u) {
        clpool_release(&t->view);
        free(t->data);
    }
    return status == CLPOOL_OK;
}

/* Now and then an axis is long, so that sums are split and joined. */
static void draw_shape(layer_case *row, bool is_wild, random_source *source) {
    static const int64_t lengths[] = {3, 4, 5, 7, 16, 19, 32, 45};
    bool is_product = strcmp(row->kind, "matmul") == 0,
         resamples = strcmp(row->kind, "pad") == 0 || strcmp(row->kind, "resize") == 0;
    int rank = is_product ? 3 : is_wild ? (int)random_between(source, resamples ? 3 : 2, 5) : 4;
    for (int64_t elements = INT64_MAX; elements > (resamples ? 6000 : is_wild ? 20000 : 200000);) {
        elements = 1;
        for (int axis = 0; axis < rank; axis++) {
            int64_t length =
                one_in(source, 9) ? random_between(source, 100, 1500) : PICK(source, lengths);
            bool may_be_one = (is_wild && (!resamples || axis < 2)) || (is_product && axis == 0);
            elements *= row->shape[axis] = may_be_one && one_in(source, 3) ? 1 : length;
        }
    }
    row->shape[1] += strcmp(row->kind, "group_norm") == 0 && row->shape[1] % 2;
}

static const char *variant_of(const char *kind, bool for_gpu) {
    if (!*tier)
        return "general";
    if (strcmp(kind, "matmul") == 0)
        return for_gpu ? "gpu_products" : NULL;
    return !for_gpu                                                  ? "cpu_vectors"
           : strcmp(kind, "pad") == 0 || strcmp(kind, "resize") == 0 ? "gpu_cells"
                                                                     : "gpu_elements";
}

START_TEST(a_kind_matches_the_reference) {
    bool all = strcmp(tier, "all") == 0, is_wild = all || !*tier;
    int extras = 1, ran = 0;
    while (extras < (is_wild ? COUNT(subjects->extras) : 2) && subjects[_i].extras[extras])
        extras++;
    for (int seed = 0; seed < (all ? 4 : 8) * (is_wild ? extras + 1 : 2); seed++) {
        random_source source = random_from((uint64_t)seed, (uint64_t)_i);
        layer_case row = {.kind = subjects[_i].kind,
                          .extra = subjects[_i].extras[seed % extras],
                          .layout = seed % 2,
                          .has_bias = seed % 3};
        row.dtype =
            is_wild ? (clpool_dtype)random_between(&source, 0, CLPOOL_BFLOAT16) : CLPOOL_FLOAT32;
        row.layout = is_wild ? one_in(&source, 2) : row.layout;
        draw_shape(&row, is_wild, &source);
        case_layer layer;
        ck_assert_msg(describe_layer(&row, &layer), "%s", layer.error);
        for (const layer_step *step = layer.kind->steps; step->pass; step++) {
            const char *variant =
                variant_of(row.kind, all ? seed / extras % 2 : strcmp(tier, "gpu") == 0);
            char title[256];
            snprintf(title, sizeof title, "seed %d, %s %s in %s of %dx%dx%dx%dx%d, pass %d, %s",
                     seed, row.kind, row.extra, clpool_dtype_name(row.dtype), (int)row.shape[0],
                     (int)row.shape[1], (int)row.shape[2], (int)row.shape[3], (int)row.shape[4],
                     (int)step->pass, variant ? variant : "chosen");
            case_call call;
            ck_assert(describe_call(&layer, step, &call));
            ran += run_call(&call, variant, is_wild && seed % 3, &source, title);
        }
    }
    ck_assert_int_ge(ran, 4);
}
END_TEST

int main(int argc, char **argv) {
    tier = argc > 1 ? argv[1] : "";
    const char *only = getenv("CLPOOL_TEST_KIND");
    TCase *tests = device_tests();
    for (int i = 0; i < COUNT(subjects); i++)
        if (!only || strcmp(only, subjects[i].kind) == 0)
            tcase_add_loop_test(tests, a_kind_matches_the_reference, i, i + 1);
    return run_tests("layers_sweep", tests);
}
