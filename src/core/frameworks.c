/* The presets. tools/compare_frameworks checks these tables against the frameworks themselves. */
#include "core/frameworks.h"

#include "core/arithmetic.h"
#include "core/error.h"

enum {
    MAX = 1 << CLPOOL_POOL_MAX,
    AVG = 1 << CLPOOL_POOL_AVG,
    SUM = 1 << CLPOOL_POOL_SUM,
    LP = 1 << CLPOOL_POOL_LP,
    IN_1D = 1 << 1,
    IN_2D = 1 << 2,
    IN_3D = 1 << 3,
    ANY_RANK = IN_1D | IN_2D | IN_3D,
    /* The settings that PyTorch inherited from Torch7. */
    TORCH = CLP_PADDING | CLP_ROUND_UP | CLP_ADAPTIVE | CLP_GLOBAL,
    /* What all of TensorFlow's layers share. */
    TF_NN = CLP_SAME | CLP_GLOBAL | CLP_DILATION,
    TF_NN_DEMANDS = CLP_NEARLY_FITS | CLP_DILATE_ALONE,
};

static const clpool_window pytorch = {0};

/* A sum is an average with divisor_override=1, which only 2-D and 3-D layers have. */
static const clp_layer pytorch_layers[] = {
    {MAX, ANY_RANK, TORCH | CLP_DILATION, CLP_PAD_AT_MOST_HALF, &pytorch},
    {AVG, IN_1D, TORCH, CLP_PAD_AT_MOST_HALF, &pytorch},
    {AVG, IN_2D, TORCH | CLP_DIVISOR, CLP_PAD_AT_MOST_HALF, &pytorch},
    {AVG, IN_3D, TORCH | CLP_DIVISOR, CLP_PAD_AT_MOST_HALF | CLP_SIZE_WITHIN_INPUT, &pytorch},
    {SUM, IN_2D, CLP_PADDING | CLP_ROUND_UP, CLP_PAD_AT_MOST_HALF, &pytorch},
    {SUM, IN_3D, CLP_PADDING | CLP_ROUND_UP, CLP_PAD_AT_MOST_HALF | CLP_SIZE_WITHIN_INPUT,
     &pytorch},
    {LP, IN_1D | IN_2D, CLP_ROUND_UP, 0, &pytorch},
    {LP, IN_3D, CLP_ROUND_UP, CLP_SIZE_WITHIN_INPUT, &pytorch},
    {0},
};

#define TORCH7_RULES                                                                               \
    .ceil_rule = CLPOOL_CEIL_DROP_IF_PADDED, .nan_rule = CLPOOL_NAN_SKIP,                          \
    .index_format = CLPOOL_INDEX_PLANE_FROM_ONE
static const clpool_window torch7 = {TORCH7_RULES};
static const clpool_window torch7_average = {TORCH7_RULES, .default_stride = CLPOOL_STRIDE_ONE};

/* The Spatial layers. Temporal and Volumetric ones index in other ways. */
static const clp_layer torch7_layers[] = {
    {MAX, IN_2D, TORCH | CLP_DILATION, CLP_PAD_AT_MOST_HALF, &torch7},
    {AVG, IN_2D, TORCH, CLP_PAD_AT_MOST_HALF, &torch7_average},
    {LP, IN_2D, 0, 0, &torch7},
    {0},
};

static const clpool_window theano = {
    .rounding = CLPOOL_ROUND_UP,
    .ceil_rule = CLPOOL_CEIL_AT_LEAST_ONE,
    .empty_rule = CLPOOL_EMPTY_ALLOW,
    .nan_rule = CLPOOL_NAN_FIRST_CELL,
    .tie_rule = CLPOOL_TIE_ALL,
    .index_format = CLPOOL_INDEX_WINDOW,
};

static const clp_layer theano_layers[] = {
    {MAX | AVG | SUM, ANY_RANK, CLP_PADDING | CLP_ROUND_UP,
     CLP_PAD_BELOW_SIZE | CLP_PAD_OR_ROUND_UP, &theano},
    {0},
};

#define MINDSPORE_RULES .nan_rule = CLPOOL_NAN_FIRST_CELL, .index_format = CLPOOL_INDEX_SAMPLE
static const clpool_window mindspore = {MINDSPORE_RULES, .default_stride = CLPOOL_STRIDE_ONE,
                                        .divisor_rule = CLPOOL_DIVIDE_REAL};
static const clpool_window mindspore_3d = {MINDSPORE_RULES, .default_stride = CLPOOL_STRIDE_ONE};
static const clpool_window mindspore_lp = {MINDSPORE_RULES};

static const clp_layer mindspore_layers[] = {
    {MAX, ANY_RANK, CLP_SAME, 0, &mindspore},
    {AVG, IN_1D | IN_2D, CLP_SAME, 0, &mindspore},
    {AVG, IN_3D, CLP_SAME, 0, &mindspore_3d},
    {LP, IN_1D | IN_2D, CLP_ROUND_UP, 0, &mindspore_lp},
    {0},
};

#define TENSORFLOW_RULES                                                                           \
    .empty_rule = CLPOOL_EMPTY_ALLOW, .divisor_rule = CLPOOL_DIVIDE_REAL,                          \
    .nan_rule = CLPOOL_NAN_FIRST_CELL, .index_format = CLPOOL_INDEX_SAMPLE_CHANNELS_LAST
static const clpool_window tensorflow = {TENSORFLOW_RULES};
static const clpool_window tensorflow_3d = {TENSORFLOW_RULES, .tie_rule = CLPOOL_TIE_ALL};

static const clp_layer tensorflow_layers[] = {
    {MAX, IN_1D | IN_2D, TF_NN | CLP_PADDING | CLP_UNEVEN_PADDING,
     TF_NN_DEMANDS | CLP_PAD_BELOW_SIZE, &tensorflow},
    {MAX, IN_3D, TF_NN, TF_NN_DEMANDS, &tensorflow_3d},
    {AVG, ANY_RANK, TF_NN, TF_NN_DEMANDS, &tensorflow},
    {0},
};

#define CHAINER_RULES                                                                              \
    .ceil_rule = CLPOOL_CEIL_KEEP, .divisor_rule = CLPOOL_DIVIDE_WINDOW,                           \
    .nan_rule = CLPOOL_NAN_FIRST, .index_format = CLPOOL_INDEX_WINDOW
static const clpool_window chainer = {CHAINER_RULES, .rounding = CLPOOL_ROUND_UP};
static const clpool_window chainer_average = {CHAINER_RULES};

static const clp_layer chainer_layers[] = {
    {MAX, ANY_RANK, CLP_PADDING | CLP_ROUND_UP, 0, &chainer},
    {AVG, ANY_RANK, CLP_PADDING, 0, &chainer_average},
    {0},
};

static const clpool_window onnx = {
    .default_stride = CLPOOL_STRIDE_ONE,
    .empty_rule = CLPOOL_EMPTY_ALLOW,
    .divisor_rule = CLPOOL_DIVIDE_REAL,
    .nan_rule = CLPOOL_NAN_FIRST_CELL,
    .lp_rule = CLPOOL_LP_NORM,
    .index_format = CLPOOL_INDEX_TENSOR,
};

/* The specification is silent on NaN and sets no limits: those here are ONNX Runtime's. */
static const clp_layer onnx_layers[] = {
    {MAX | AVG | LP, ANY_RANK,
     CLP_DILATION | CLP_PADDING | CLP_UNEVEN_PADDING | CLP_SAME | CLP_SAME_LOWER | CLP_ROUND_UP |
         CLP_GLOBAL,
     CLP_PAD_BELOW_SIZE | CLP_NEARLY_FITS, &onnx},
    {0},
};

static const clp_framework frameworks[] = {
    [CLPOOL_PYTORCH] = {"pytorch", "PyTorch", pytorch_layers, ""},
    [CLPOOL_TORCH7] = {"torch7", "Torch7", torch7_layers, ""},
    [CLPOOL_THEANO] = {"theano", "Theano", theano_layers, ""},
    [CLPOOL_MINDSPORE] = {"mindspore", "MindSpore", mindspore_layers,
                          " in its valid and same modes; for its other layers use pytorch"},
    [CLPOOL_TENSORFLOW] = {"tensorflow", "TensorFlow", tensorflow_layers, ""},
    [CLPOOL_CHAINER] = {"chainer", "Chainer", chainer_layers, ""},
    [CLPOOL_ONNX] = {"onnx", "ONNX", onnx_layers, ""},
};

const char *clpool_framework_name(clpool_framework framework) {
    return (size_t)framework < CLP_COUNT(frameworks) ? frameworks[framework].name : NULL;
}

clpool_status clp_find_framework(clpool_framework framework, clpool_pool_kind kind,
                                 const clp_framework **found) {
    if ((size_t)framework >= CLP_COUNT(frameworks))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the framework has the unknown value %d",
                        (int)framework);
    if ((size_t)kind > CLPOOL_POOL_LP)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the kind of pooling has the unknown value %d",
                        (int)kind);
    *found = &frameworks[framework];
    return CLPOOL_OK;
}

const clp_layer *clp_find_layer(const clp_framework *framework, clpool_pool_kind kind, int rank) {
    if (rank < 1 || rank > CLPOOL_MAX_WINDOW_RANK)
        return NULL;
    for (const clp_layer *layer = framework->layers; layer->kinds; layer++)
        if ((layer->kinds >> kind & 1) && (layer->ranks >> rank & 1))
            return layer;
    return NULL;
}

/* A layer that the framework lacks takes after its 2-D one, or else after its max pooling. */
static const clpool_window *conventions(const clp_framework *framework, clpool_pool_kind kind,
                                        int rank) {
    const clp_layer *layer = clp_find_layer(framework, kind, rank);
    if (!layer)
        layer = clp_find_layer(framework, kind, 2);
    return (layer ? layer : framework->layers)->conventions;
}

clpool_status clpool_window_like(clpool_window *window, clpool_framework framework,
                                 clpool_pool_kind kind) {
    const clp_framework *found;
    CLP_TRY(clp_find_framework(framework, kind, &found));
    if (!window)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the window is NULL");
    const clpool_window *preset = conventions(found, kind, window->rank);
    window->rounding = preset->rounding;
    window->ceil_rule = preset->ceil_rule;
    window->default_stride = preset->default_stride;
    window->empty_rule = preset->empty_rule;
    window->divisor_rule = preset->divisor_rule;
    window->nan_rule = preset->nan_rule;
    window->tie_rule = preset->tie_rule;
    window->lp_rule = preset->lp_rule;
    window->index_format = preset->index_format;
    return CLPOOL_OK;
}
