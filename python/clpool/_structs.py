"""The structs and constants of include/clpool/, member for member."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

MAX_RANK = 8
MAX_WINDOW_RANK = 3
MAX_PARTS = 4096
MAX_PARAMETERS = 4096
MAX_CHECKS = 16
CHECK_REPORT_TEXT_SIZE = 10240

INVALID_ARGUMENT = 1
ADAPTIVE = 1
FRACTIONAL = 3
PAD_VALID = 1
PAD_SAME = 2
PAD_SAME_LOWER = 3
DIVIDE_PADDED = 0
DIVIDE_REAL = 1
TIE_FIRST = 0
POOL_MAX = 0
POOL_AVG = 1
POOL_SUM = 2
POOL_LP = 3
DEVICE_CPU = 0
DEVICE_GPU = 1
DEVICE_OTHER = 2
REDUCE_SUM = 0
REDUCE_MEAN = 1
REDUCE_VARIANCE = 2
REDUCE_DEVIATION = 3
REDUCE_NORM = 4
REDUCE_MIN = 5
REDUCE_MAX = 6
REDUCE_ANY = 7
REDUCE_ALL = 8
NEAREST = 0
NEAREST_EXACT = 1
LINEAR = 2
BORDER_REFLECT = 1
BORDER_REPLICATE = 2
ROLES = ("x", "y", "gy", "gx", "ggx", "ggy", "hx")


class Tensor(Structure):
    _fields_ = (
        ("buffer", c_void_p),
        ("dtype", c_int),
        ("rank", c_int),
        ("offset", c_int64),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("reserved", c_int64 * 4),
    )


class Window(Structure):
    _fields_ = (
        ("rank", c_int),
        ("placement", c_int),
        ("size", c_int64 * MAX_WINDOW_RANK),
        ("stride", c_int64 * MAX_WINDOW_RANK),
        ("dilation", c_int64 * MAX_WINDOW_RANK),
        ("pad_low", c_int64 * MAX_WINDOW_RANK),
        ("pad_high", c_int64 * MAX_WINDOW_RANK),
        ("adaptive_output", c_int64 * MAX_WINDOW_RANK),
        ("divisor", c_int64),
        ("padding", c_int),
        ("rounding", c_int),
        ("ceil_rule", c_int),
        ("default_stride", c_int),
        ("empty_rule", c_int),
        ("divisor_rule", c_int),
        ("nan_rule", c_int),
        ("tie_rule", c_int),
        ("lp_rule", c_int),
        ("index_format", c_int),
        ("reserved", c_int32 * 16),
    )


class Partition(Structure):
    _fields_ = (
        ("axis", c_int),
        ("count", c_int),
        ("dropped", POINTER(c_bool)),
        ("reserved", c_int64 * 6),
    )


class Roi(Structure):
    _fields_ = (
        ("output", c_int64 * 2),
        ("spatial_scale", c_double),
        ("sampling_ratio", c_int64),
        ("mode", c_int),
        ("aligned", c_bool),
        ("reserved_flags", c_bool * 3),
        ("reserved", c_int64 * 8),
    )


class Quantization(Structure):
    _fields_ = (
        ("scale", c_double),
        ("output_scale", c_double),
        ("zero_point", c_int32),
        ("output_zero_point", c_int32),
        ("reserved", c_int64 * 8),
    )


class Epilogue(Structure):
    _fields_ = (
        ("activation", c_int),
        ("reserved_flags", c_bool * 4),
        ("alpha", c_double),
        ("beta", c_double),
        ("residual", POINTER(Tensor)),
        ("reserved", c_int64 * 8),
    )


class Operand(Structure):
    _fields_ = (("tensor", POINTER(Tensor)), ("number", c_double), ("integer", c_int64))


class Reduction(Structure):
    _fields_ = (
        ("kind", c_int),
        ("axes", c_uint32),
        ("p", c_double),
        ("correction", c_double),
        ("reserved", c_int64 * 8),
    )


class Norm(Structure):
    _fields_ = (
        ("eps", c_double),
        ("momentum", c_double),
        ("groups", c_int64),
        ("training", c_bool),
        ("reserved_flags", c_bool * 7),
        ("reserved", c_int64 * 8),
    )


class Loss(Structure):
    _fields_ = (
        ("reduction", c_int),
        ("has_ignored_label", c_bool),
        ("reserved_flags", c_bool * 3),
        ("ignored_label", c_int64),
        ("reserved", c_int64 * 8),
    )


class Random(Structure):
    _fields_ = (("seed", c_uint64), ("offset", c_uint64), ("reserved", c_int64 * 6))


class Resizing(Structure):
    _fields_ = (
        ("mode", c_int),
        ("align_corners", c_bool),
        ("reserved_flags", c_bool * 3),
        ("factors", c_double * 3),
        ("reserved", c_int64 * 8),
    )


class Border(Structure):
    _fields_ = (
        ("mode", c_int),
        ("reserved_word", c_int32),
        ("low", c_int64 * 3),
        ("value", c_double),
        ("reserved", c_int64 * 8),
    )


class Parameter(Structure):
    _fields_ = (
        ("value", POINTER(Tensor)),
        ("gradient", POINTER(Tensor)),
        ("mean", POINTER(Tensor)),
        ("square", POINTER(Tensor)),
        ("largest_square", POINTER(Tensor)),
        ("updated", c_void_p),
        ("reserved", c_int64 * 4),
    )


class Optimizer(Structure):
    _fields_ = (
        ("learning_rate", c_double),
        ("weight_decay", c_double),
        ("step", c_int64),
        ("momentum", c_double),
        ("dampening", c_double),
        ("beta1", c_double),
        ("beta2", c_double),
        ("eps", c_double),
        ("nesterov", c_bool),
        ("decoupled_weight_decay", c_bool),
        ("maximize", c_bool),
        ("reserved_flags", c_bool * 5),
        ("reserved", c_int64 * 8),
    )


class MemoryUsage(Structure):
    _fields_ = (
        ("borrowed_buffers", c_int64),
        ("borrowed_bytes", c_int64),
        ("peak_borrowed_bytes", c_int64),
        ("held_bytes", c_int64),
        ("peak_held_bytes", c_int64),
        ("scratch_bytes", c_int64),
        ("buffers_created", c_int64),
        ("retries", c_int64),
        ("failures", c_int64),
        ("reserved", c_int64 * 23),
    )


class Device(Structure):
    _fields_ = (
        ("id", c_void_p),
        ("kind", c_int),
        ("compute_units", c_int),
        ("memory_bytes", c_int64),
        ("max_allocation_bytes", c_int64),
        ("local_memory_bytes", c_int64),
        ("cache_bytes", c_int64),
        ("max_work_group_size", c_int64),
        ("name", c_char * 256),
        ("platform", c_char * 256),
        ("driver_version", c_char * 128),
        ("opencl_version", c_char * 128),
        ("has_float64", c_bool),
        ("shares_host_memory", c_bool),
        ("reserved_flags", c_bool * 6),
        ("reserved", c_int64 * 16),
    )


class Profile(Structure):
    _fields_ = (
        ("operation", c_char_p),
        ("variant", c_char_p),
        ("details", c_char_p),
        ("compile_ms", c_double),
        ("kernel_ms", c_double),
        ("gigabytes_per_second", c_double),
        ("bytes", c_int64),
        ("compiled", c_bool),
        ("reserved_flags", c_bool * 7),
        ("reserved", c_int64 * 8),
    )


class Options(Structure):
    _fields_ = (
        ("device", c_char_p),
        ("queue", c_void_p),
        ("cache_dir", c_char_p),
        ("cache_limit_bytes", c_int64),
        ("tuning_file", c_char_p),
        ("workspace_limit_bytes", c_int64),
        ("on_profile", c_void_p),
        ("profile_user_data", c_void_p),
        ("no_disk_cache", c_bool),
        ("no_tuning_file", c_bool),
        ("always_prove", c_bool),
        ("never_prove", c_bool),
        ("allow_winograd", c_bool),
        ("reserved_flags", c_bool * 3),
        ("borrow_limit_bytes", c_int64),
        ("reserved", c_int64 * 13),
    )


class Tuning(Structure):
    _fields_ = (
        ("time_limit_seconds", c_double),
        ("default_ms", c_double),
        ("tuned_ms", c_double),
        ("default_variant", c_char * 32),
        ("winner", c_char * 128),
        ("candidates", c_int),
        ("rejected", c_int),
        ("timed_out", c_bool),
        ("reserved_flags", c_bool * 7),
        ("reserved", c_int64 * 8),
    )


class Launch(Structure):
    _fields_ = (
        ("queue", c_void_p),
        ("wait_list", POINTER(c_void_p)),
        ("wait_count", c_size_t),
        ("event", POINTER(c_void_p)),
        ("variant", c_char_p),
        ("tuning", POINTER(Tuning)),
        ("accumulate", c_bool),
        ("compile_only", c_bool),
        ("reserved_flags", c_bool * 6),
        ("epilogue", POINTER(Epilogue)),
        ("packed_weights", c_void_p),
        ("reserved", c_int64 * 5),
    )


class LayerTensor(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("description", Tensor),
        ("values", c_void_p),
        ("low", c_double),
        ("high", c_double),
        ("is_parameter", c_bool),
        ("no_gradient", c_bool),
        ("training_only", c_bool),
        ("reserved_flags", c_bool * 5),
        ("reserved", c_int64 * 8),
    )


class LayerCall(Structure):
    _fields_ = (
        ("runtime", c_void_p),
        ("user_data", c_void_p),
        *((role, POINTER(Tensor)) for role in ROLES),
        ("reserved", c_int64 * 8),
    )


LayerCallback = CFUNCTYPE(c_int, POINTER(LayerCall))


class Layer(Structure):
    _fields_ = (
        ("inputs", POINTER(LayerTensor)),
        ("outputs", POINTER(LayerTensor)),
        ("input_count", c_int),
        ("output_count", c_int),
        ("forward", LayerCallback),
        ("inference", LayerCallback),
        ("backward", LayerCallback),
        ("double_backward", LayerCallback),
        ("user_data", c_void_p),
        ("mixes_samples", c_bool),
        ("piecewise_linear", c_bool),
        ("reserved_flags", c_bool * 6),
        ("reserved", c_int64 * 16),
    )


class CheckOptions(Structure):
    _fields_ = (
        ("seed", c_uint64),
        ("roundoff", c_double),
        ("exhaustive_limit", c_int64),
        ("directions", c_int),
        ("exhaustive", c_bool),
        ("reserved_flags", c_bool * 3),
        ("reserved", c_int64 * 8),
    )


class CheckResult(Structure):
    _fields_ = (
        ("verdict", c_int),
        ("pass", c_int),
        ("role", c_int),
        ("tensor", c_int),
        ("element", c_int64 * MAX_RANK),
        ("expected", c_double),
        ("actual", c_double),
        ("resolution", c_double),
        ("message", c_char * 512),
        ("has_element", c_bool),
        ("reserved_flags", c_bool * 7),
        ("reserved", c_int64 * 8),
    )


class CheckReport(Structure):
    _fields_ = (
        ("results", CheckResult * MAX_CHECKS),
        ("calls", c_int64),
        ("passed", c_bool),
        ("reserved_flags", c_bool * 7),
        ("reserved", c_int64 * 8),
    )
