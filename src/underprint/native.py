"""Inner loops as machine code: compiled once by numba, and from then on loaded without it.

Starting numba takes longer than most jobs, even when its own cache is warm. So it is asked for a
plain C function, and the object file of that is kept.
"""

import ctypes
import hashlib
import inspect
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from underprint.errors import InputError
from underprint.files import write_whole
from underprint.forks import delaying_forks

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_SOURCE = Path(__file__).read_bytes()
_ENTRY = "kernel"
_DIGEST_BYTES = 32
_RESULTS = {
    None: ("void", None),
    bool: ("int64", ctypes.c_int64),
    int: ("int64", ctypes.c_int64),
    float: ("float64", ctypes.c_double),
}
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}  # infinities stay
_loading = threading.Lock()
_engines: list[Any] = []  # each owns the memory of one kernel's code


def kernel(function: Function) -> Function:
    """Run a function as machine code, without the GIL.

    It takes ints and contiguous arrays, and may return a number. An array arrives as a bare
    pointer: flat, with no length and no check on an index. The function may use the constants and
    call the functions of its own module, but it can neither allocate nor raise. Kept code is
    renewed when that module changes, and not for any other.
    """
    # Now, since an upgrade before the first call would file the old code under the new source.
    source = Path(inspect.getfile(function)).read_bytes()
    loaded: dict[tuple[str, ...], Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        types, values = zip(*map(_as_c, arguments), strict=True)
        if types not in loaded:
            with delaying_forks(), _loading:
                if types not in loaded:
                    loaded[types] = _load(function, source, types)
        return loaded[types](*values)

    return cast(Function, call)


def _as_c(argument: Any) -> tuple[str, Any]:
    """Its type as numba spells it, and its value as ctypes passes it."""
    if not isinstance(argument, np.ndarray):
        return "int64", ctypes.c_int64(int(np.int64(argument)))  # alone, ctypes would wrap around
    if not argument.flags.c_contiguous or not argument.dtype.isnative:
        raise ValueError("a kernel takes only contiguous arrays in the machine's byte order")
    return f"CPointer({argument.dtype.name})", ctypes.c_void_p(argument.ctypes.data)


def _load(
    function: Callable[..., Any], source: bytes, types: tuple[str, ...]
) -> Callable[..., Any]:
    import llvmlite
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, processor, features = llvm.get_process_triple(), llvm.get_host_cpu_name(), ""
    with suppress(RuntimeError):  # on some systems LLVM knows only the name
        features = llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_triple(triple).create_target_machine(processor, features, jit=True)

    result, c_result = _RESULTS[function.__annotations__["return"]]
    signature, package = f"{result}({', '.join(types)})", Path(inspect.getfile(function)).parent
    origin = source, _OWN_SOURCE, signature
    target = llvmlite.__version__, triple, processor, features
    digest = hashlib.sha256(repr((origin, target)).encode()).hexdigest()
    code, path = _cached(f"{function.__name__}-{digest:.16}.o", package)
    if code is None:
        code, stands_alone = _compile(function, signature, machine)
        if path and stands_alone:
            with suppress(InputError):  # such as a full disk
                write_whole(path, _sealed(code), force=True)

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return ctypes.CFUNCTYPE(c_result)(engine.get_function_address(_ENTRY))


def _compile(function: Callable[..., Any], signature: str, machine: Any) -> tuple[bytes, bool]:
    """An object file that exports _ENTRY, and whether it can run without numba."""
    import llvmlite.binding as llvm
    import numba

    for helper in function.__globals__.values():
        if inspect.isfunction(helper) and helper.__globals__ is function.__globals__:
            _allow_calls(helper)
    compiled = numba.cfunc(signature, error_model="numpy", fastmath=_FAST_MATH)(function)
    module = llvm.parse_assembly(compiled.inspect_llvm().replace(compiled.native_name, _ENTRY))
    # One more round drops numba's handling of exceptions, now that there are clearly none.
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(module, passes)
    calls = (part.name for part in module.functions if part.is_declaration)
    stands_alone = all(call.startswith("llvm.") for call in calls)
    return machine.emit_object(module), stands_alone


@cache
def _allow_calls(helper: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(error_model="numpy", fastmath=_FAST_MATH, forceinline=True)(helper)


def _cached(name: str, package: Path) -> tuple[bytes | None, Path | None]:
    """The code that was kept under this name, or else where to keep it, if anywhere."""
    for folder in _cache_folders(package):
        with suppress(OSError):
            data = (folder / name).read_bytes()
            if data == _sealed(code := data[_DIGEST_BYTES:]):
                return code, None
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return None, folder / name
    return None, None


def _cache_folders(package: Path) -> Iterator[Path]:
    """Beside the source, as Python does, and then two for an install that is read-only."""
    yield package / "__pycache__"
    with suppress(RuntimeError):  # a user may have no home
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "underprint")
    with suppress(OSError, AttributeError):  # nor is there `getuid` on Windows
        import tempfile

        folder = Path(tempfile.gettempdir(), f"underprint-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        # Another user may have made it first, and this process would run what they put there.
        found = folder.lstat()
        if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
            yield folder


def _sealed(code: bytes) -> bytes:
    """With a digest, since damaged code would crash the process or give wrong results."""
    return hashlib.sha256(code).digest() + code
