# REQUIRES: jax
# RUN: %jax %s %root/python/native
# RUN: %if torch %{ %torch %s %root/python/native torch %}
"""foreign.h agrees with the header that jaxlib ships, and with PyTorch's copy of DLPack's."""

import importlib.util
import subprocess
import sys
from pathlib import Path

# Our struct, theirs, and our members with their names.
XLA = [
    ("XlaVersion", "Api_Version", "major=major_version minor=minor_version"),
    ("XlaMetadata", "Metadata", "version=api_version traits"),
    ("XlaMetadataExtension", "Metadata_Extension", "base=extension_base metadata"),
    ("XlaBuffer", "Buffer", "type=dtype data rank sizes=dims"),
    ("XlaBuffers", "Args", "count=size at=args"),
    ("XlaBuffers", "Rets", "count=size at=rets"),
    ("XlaScalar", "Scalar", "type=dtype value"),
    ("XlaAttributes", "Attrs", "count=size kinds=types at=attrs"),
    ("XlaErrorRequest", "Error_Create_Args", "message code=errc"),
    ("XlaStreamRequest", "Stream_Get_Args", "context=ctx stream"),
    ("XlaOrdinalRequest", "DeviceOrdinal_Get_Args", "context=ctx ordinal=device_ordinal"),
    ("XlaApi", "Api", "create_error=XLA_FFI_Error_Create get_stream=XLA_FFI_Stream_Get"),
    ("XlaApi", "Api", "get_ordinal=XLA_FFI_DeviceOrdinal_Get"),
    ("XlaCallFrame", "CallFrame", "head.extension=extension_start api context=ctx"),
    ("XlaCallFrame", "CallFrame", "arguments=args results=rets attributes=attrs"),
]
XLA_FACTS = [
    "XLA_MAJOR_VERSION == XLA_FFI_API_MAJOR && XLA_MINOR_VERSION <= XLA_FFI_API_MINOR",
    "XLA_METADATA == +XLA_FFI_Extension_Metadata && XLA_SCALAR == +XLA_FFI_AttrType_SCALAR",
    "XLA_INVALID_ARGUMENT == +XLA_FFI_Error_Code_INVALID_ARGUMENT",
    "XLA_S64 == +XLA_FFI_DataType_S64",
]
EXCHANGE = "major=header.version.major borrow=dltensor_from_py_object_no_sync"
FLOAT8 = ["e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz"]

if "torch" in sys.argv[2:]:
    package, header = "torch", "ATen/dlpack.h"
    structs = [("Exchange", "DLPackExchangeAPI", EXCHANGE)]
    facts = [f"kDLFloat8_{name} == {7 + i}" for i, name in enumerate(FLOAT8)]
    facts += ["kDLBool == 6", "EXCHANGE_MAJOR_VERSION == DLPACK_MAJOR_VERSION"]
else:
    package, header = "jaxlib", "xla/ffi/api/c_api.h"
    structs, facts = [(ours, f"XLA_FFI_{theirs}", rest) for ours, theirs, rest in XLA], XLA_FACTS

for ours, theirs, members in structs:
    for names in (member.split("=") for member in members.split()):
        facts.append(f"offsetof({ours}, {names[0]}) == offsetof({theirs}, {names[-1]})")
        facts.append(f"sizeof({ours}{{}}.{names[0]}) == sizeof({theirs}{{}}.{names[-1]})")
source = f'#include <{header}>\n#include "foreign.h"\n'
source += "".join(f"static_assert({fact});\n" for fact in facts)
folders = [
    Path(importlib.util.find_spec(package).origin).parent / "include",
    f"{sys.prefix}/include",
]
command = [
    "c++",
    "-std=c++17",
    "-w",
    "-fpermissive",
    "-fsyntax-only",
    f"-I{sys.argv[1]}",
    "-xc++",
    "-",
]
subprocess.run(command + [f"-I{folder}" for folder in folders], input=source, text=True, check=True)
