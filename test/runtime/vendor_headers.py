# REQUIRES: hip-headers
# RUN: %python %s %root/lib/runtime
"""Every function, offset and constant of vendors.h agrees with each of the vendors' headers."""

import os
import re
import subprocess
import sys
from pathlib import Path

runtime = Path(sys.argv[1])
declarations = (runtime / "vendors.h").read_text()

# Two types agree if they are passed alike. We declare handles as void *, and enumerations as int.
PRELUDE = """
#include <type_traits>
template <class A, class B> constexpr bool agree() {
  using Ours = std::remove_cv_t<A>;
  using Theirs = std::remove_cv_t<B>;
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using To = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    using TheirTo = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
    if constexpr (std::is_void_v<To> || std::is_void_v<TheirTo>)
      return true;
    else if constexpr (std::is_class_v<To>)
      return std::is_class_v<TheirTo> && sizeof(To) >= sizeof(TheirTo);
    else
      return agree<To, TheirTo>();
  } else if constexpr (std::is_pointer_v<Ours>) {
    return std::is_same_v<Theirs, unsigned long long>;  // CUdeviceptr
  } else {
    return sizeof(Ours) == sizeof(Theirs) && !std::is_pointer_v<Theirs> &&
           !std::is_class_v<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}
template <class R, class... A, class S, class... B> constexpr bool agree(R (*)(A...), S (*)(B...)) {
  if constexpr (sizeof...(A) == sizeof...(B))
    return agree<R, S>() && (agree<A, B>() && ...);
  return false;
}
static_assert(!agree((int (*)(int *))0, (int (*)(long *))0));
static_assert(!agree((int (*)(long))0, (int (*)(int))0));
#define AT(Ours, ours, Theirs, theirs) \\
  (offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours::ours) == sizeof(Theirs::theirs))
"""
HIP_FACTS = [
    "CAPTURE_THREAD_LOCAL == +hipStreamCaptureModeThreadLocal",
    "CAPTURE_RELAXED == +hipStreamCaptureModeRelaxed && hipStreamCaptureStatusNone == 0",
    "STREAM_NON_BLOCKING == hipStreamNonBlocking && EVENT_UNTIMED == hipEventDisableTiming",
    "hipSuccess == 0 && hipStreamDefault == 0 && hipEventDefault == 0",
    "AT(HipProperties, processors, hipDeviceProp_tR0000, multiProcessorCount)",
    "AT(HipProperties, architecture, hipDeviceProp_tR0000, gcnArchName)",
    "HIP_VERSION == HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH",
]
CUDA_CONSTANTS = {
    "CUDA_PROCESSOR_COUNT": "DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT",
    "CUDA_CAPABILITY_MAJOR": "DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR",
    "CUDA_CAPABILITY_MINOR": "DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR",
    "MAX_DYNAMIC_SHARED_BYTES": "FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
    "NON_PORTABLE_CLUSTER_ALLOWED": "FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED",
    "PROGRAMMATIC_STREAM_SERIALIZATION": "LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION",
    **{
        f"MAP_{x}": f"TENSOR_MAP_DATA_TYPE_{x}"
        for x in ("UINT8", "UINT16", "UINT32", "UINT64", "TFLOAT32")
    },
    **{f"PROMOTION_{x}": f"TENSOR_MAP_L2_PROMOTION_L2_{x}" for x in ("128B", "256B")},
    "INTERLEAVE_NONE": "TENSOR_MAP_INTERLEAVE_NONE",
    "SWIZZLE_128B": "TENSOR_MAP_SWIZZLE_128B",
    "FILL_ZERO": "TENSOR_MAP_FLOAT_OOB_FILL_NONE",
    "CAPTURE_THREAD_LOCAL": "STREAM_CAPTURE_MODE_THREAD_LOCAL",
    "CAPTURE_RELAXED": "STREAM_CAPTURE_MODE_RELAXED",
    "STREAM_NON_BLOCKING": "STREAM_NON_BLOCKING",
    "EVENT_UNTIMED": "EVENT_DISABLE_TIMING",
}
CUDA_FACTS = [
    *(f"+{ours} == +CU_{theirs}" for ours, theirs in CUDA_CONSTANTS.items()),
    "CU_STREAM_CAPTURE_STATUS_NONE == 0",
    "sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute)",
    "AT(LaunchAttribute, value, CUlaunchAttribute, value)",
    "offsetof(LaunchConfig, block) == offsetof(CUlaunchConfig, blockDimX)",
    "AT(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes)",
    "AT(LaunchConfig, stream, CUlaunchConfig, hStream)",
    "AT(LaunchConfig, attributes, CUlaunchConfig, attrs)",
    "AT(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs)",
]
# No header names the largest portable cluster.
assert set(re.findall(r"\b([A-Z][A-Z0-9_]+) = ", declarations)) == {
    *CUDA_CONSTANTS,
    "PORTABLE_CLUSTER",
}

# The tables of imports, as the compiler sees them. A second name is only for older libraries.
source = subprocess.check_output(
    ["cc", "-E", "-P", f"-I{runtime.parents[1]}/include", runtime / "vendors.c"], text=True
)
source = re.sub(r'"\s+"', "", source)
rows = re.findall(r"offsetof\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)\s*,\s*\{([^}]*)\}", source)
assert len(rows) == len(re.findall(r"\(\*\w+\)\(", declarations))
functions = [
    (table, field, name) for table, field, names in rows for name in re.findall(r'"(\w+)', names)
]

# Each header, the start of its functions' names, and what else must hold.
HEADERS = [
    ("hip/hip_deprecated.h", "hip(?!rtc)", HIP_FACTS),
    ("hip/hiprtc.h", "hiprtc", ["HIPRTC_SUCCESS == 0"]),
    ("amd_comgr/amd_comgr.h", "amd_comgr", ["AMD_COMGR_STATUS_SUCCESS == 0"]),
    ("cuda.h", "cu", CUDA_FACTS),
    ("nvrtc.h", "nvrtc", ["NVRTC_SUCCESS == 0"]),
]
# The header declares this one under the name that later versions took over.
FIRST_PROPERTIES = "hipError_t hipGetDevicePropertiesR0000(hipDeviceProp_tR0000 *, int);"

for folder in os.environ["GPUIR_VENDOR_HEADERS"].split(os.pathsep):
    for header, prefix, facts in HEADERS:
        if not Path(folder, header).exists():
            continue
        chosen = [row for row in functions if re.match(prefix, row[2])]
        assert chosen
        lines = ['#include "vendors.h"', PRELUDE, f"#include <{header}>"]
        if facts is HIP_FACTS:
            lines.insert(2, "#include <hip/hip_runtime_api.h>")
            lines.append(FIRST_PROPERTIES)
        if facts is CUDA_FACTS:
            # Since CUDA 13, the header shows this version only to the driver, which still has it.
            text = Path(folder, header).read_text()
            declared = re.search(r"CUresult CUDAAPI cuStreamGetCaptureInfo_v2\(.*;", text)
            lines += [f'extern "C" {declared[0].replace("CUDAAPI", "")}'] if declared else []
        lines += [
            f'static_assert(agree(decltype({table}::{field})(), &{name}), "{name}");'
            for table, field, name in chosen
        ]
        lines += [f"static_assert({fact});" for fact in facts]
        command = ["c++", "-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", f"-I{runtime}"]
        command += ["-D__HIP_DISABLE_CPP_FUNCTIONS__", "-isystem", folder, "-xc++", "-"]
        subprocess.run(command, input="\n".join(lines), text=True, check=True)
        print(f"{folder}/{header}: {len(chosen)} functions and {len(facts)} facts")
