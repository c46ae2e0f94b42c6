"""Moving arrays between the host's memory and each array library. No library is imported unless
the caller has brought one of its arrays."""

from __future__ import annotations

import importlib
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Error

Bytes = NDArray[np.uint8]
Sizes = Sequence[int]

_DLPACK_CPU = 1


def _is_instance(array: object, module: str, kind: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), kind, ()))


def dtype_name(dtype: object) -> str:
    """Such as "bfloat16", for any library's dtype or scalar type."""
    return str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]


def _numpy_dtype(name: str) -> Any:
    if hasattr(np, name):
        return np.dtype(name)
    try:
        return np.dtype(getattr(importlib.import_module("ml_dtypes"), name))
    except ImportError:
        raise Error(f"NumPy has no {name} until ml_dtypes is installed") from None


def to_host(array: Any, what: str) -> tuple[object, str]:
    """Gives the elements in the host's memory, for DLPack or the buffer protocol. If those might
    not know the type, it gives their bits and its name."""
    if isinstance(array, np.ndarray):
        dtype = array.dtype
        if dtype.isbuiltin == 2:  # From ml_dtypes.
            return to_host(array.view(f"u{dtype.itemsize}"), what)[0], dtype.name
        if dtype.kind not in "fiu" or dtype.itemsize > 8:
            return array, dtype.name
        if not (dtype.isnative and array.flags.aligned):
            array = array.astype(dtype.newbyteorder("="))
        return array, ""
    if _is_instance(array, "torch", "Tensor"):
        torch = sys.modules["torch"]
        bits = {1: torch.uint8, 2: torch.int16, 4: torch.int32}.get(array.element_size())
        host = array.detach().resolve_conj().resolve_neg().cpu()
        return None if bits is None else host.view(bits).numpy(), dtype_name(array.dtype)
    if _is_instance(array, "cupy", "ndarray"):
        array = array.get()
    elif hasattr(array, "__dlpack__") and not _is_instance(array, "jax", "Array"):
        if array.__dlpack_device__()[0] == _DLPACK_CPU:
            return array, ""
        return array.__dlpack__(max_version=(1, 0), dl_device=(_DLPACK_CPU, 0)), ""
    elif not hasattr(array, "__array__"):
        try:
            array = memoryview(array)
        except TypeError:
            raise TypeError(f"{what} must be an array, not {type(array).__name__}") from None
    return to_host(np.asarray(array), what)


class NumPy:
    """An array library, on the device of `like`. The others override what differs."""

    has_views = True

    def __init__(self, like: Any) -> None:
        self.like = like
        self.name = self.describe()

    def describe(self) -> str:
        return f"NumPy {np.__version__}"

    def as_current(self) -> Any:
        """Within it, work goes to the device of `like`."""
        return nullcontext()

    def upload(self, memory: Bytes) -> Any:
        return memory

    def download(self, buffer: Any, memory: Bytes) -> None:
        pass

    def view(self, buffer: Any, dtype: str, shape: Sizes, strides: Sizes, offset: int) -> Any:
        kind = _numpy_dtype(dtype)
        steps = [stride * kind.itemsize for stride in strides]
        return np.ndarray(shape, kind, buffer, offset * kind.itemsize, steps)

    def wait(self, result: Any) -> None:
        pass

    def is_shortage(self, error: Exception) -> bool:
        return isinstance(error, MemoryError)


class PyTorch(NumPy):
    def describe(self) -> str:
        self.torch = sys.modules["torch"]
        device = self.like.device
        self.module: Any = getattr(self.torch, device.type, None)
        if not hasattr(self.module, "synchronize"):
            raise Error(f"like is on the device '{device}', which cannot run a check")
        model = f" ({self.module.get_device_name(device)})" if device.type == "cuda" else ""
        return f"PyTorch {self.torch.__version__} on {device}{model}"

    def as_current(self) -> Any:
        device = self.like.device
        return nullcontext() if device.type == "cpu" else self.module.device(device)

    def upload(self, memory: Bytes) -> Any:
        return self.torch.from_numpy(memory).to(self.like.device, copy=True)

    def download(self, buffer: Any, memory: Bytes) -> None:
        self.torch.from_numpy(memory).copy_(buffer)

    def view(self, buffer: Any, dtype: str, shape: Sizes, strides: Sizes, offset: int) -> Any:
        return buffer.view(getattr(self.torch, dtype)).as_strided(shape, strides, offset)

    def wait(self, result: Any) -> None:
        self.module.synchronize(self.like.device)

    def is_shortage(self, error: Exception) -> bool:
        return isinstance(error, MemoryError | self.torch.cuda.OutOfMemoryError)


class CuPy(NumPy):
    def describe(self) -> str:
        self.cupy = sys.modules["cupy"]
        return f"CuPy {self.cupy.__version__} on cuda:{self.like.device.id}"

    def as_current(self) -> Any:
        return self.like.device

    def upload(self, memory: Bytes) -> Any:
        buffer = self.cupy.asarray(memory)
        self.wait(buffer)  # The function may use another stream.
        return buffer

    def download(self, buffer: Any, memory: Bytes) -> None:
        memory[:] = buffer.get()

    def view(self, buffer: Any, dtype: str, shape: Sizes, strides: Sizes, offset: int) -> Any:
        kind = _numpy_dtype(dtype)
        steps = tuple(stride * kind.itemsize for stride in strides)
        start = buffer.data + offset * kind.itemsize
        return self.cupy.ndarray(tuple(shape), kind, memptr=start, strides=steps)

    def wait(self, result: Any) -> None:
        self.like.device.synchronize()


class ArrayApi(NumPy):
    """JAX, or any other library of the array API standard. It gets copies, with no guards."""

    has_views = False

    def describe(self) -> str:
        self.namespace = self.like.__array_namespace__()
        return f"{self.namespace.__name__.partition('.')[0]} on {self.like.device}"

    def view(self, buffer: Any, dtype: str, shape: Sizes, strides: Sizes, offset: int) -> Any:
        host = super().view(buffer, dtype, shape, strides, offset)
        return self.namespace.asarray(host.copy(), device=self.like.device)

    def wait(self, result: Any) -> None:
        if hasattr(result, "block_until_ready"):
            result.block_until_ready()


def library_of(like: object) -> NumPy:
    if isinstance(like, np.ndarray):
        return NumPy(like)
    if _is_instance(like, "torch", "Tensor"):
        return PyTorch(like)
    if _is_instance(like, "cupy", "ndarray"):
        return CuPy(like)
    if hasattr(like, "__array_namespace__") and not isinstance(like, np.generic | type):
        return ArrayApi(like)
    raise TypeError(f"like must be an array, such as numpy.empty(0, 'float32'), not {like!r}")


def describe_error(error: BaseException) -> str:
    """One line, and then the traceback from the function's own frame on."""
    below = error.__traceback__.tb_next if error.__traceback__ else None
    summary = traceback.format_exception_only(error)[-1].strip().partition("\n")[0]
    lines = traceback.format_exception(type(error), error, below)
    return f"it raised {summary}\n{''.join(lines)}".encode(errors="backslashreplace").decode()


class Caller:
    """The steps of calling a function on one case. The compiled module takes it through them."""

    def __init__(self, function: Callable[..., object], like: object) -> None:
        if not callable(function):
            raise TypeError(f"the function must be callable, not {type(function).__name__}")
        self.function = function
        self.name = str(getattr(function, "__name__", type(function).__name__))
        self.library = library_of(like)
        self.is_shortage = self.library.is_shortage
        self.release()

    def release(self) -> None:
        self.buffers: list[tuple[Any, Bytes]] = []
        self.arguments: list[object] = []
        self.keywords: dict[str, object] = {}
        self.result: object = None

    def load(
        self,
        views: list[tuple[str, Bytes, str, Sizes, Sizes, int]],
        arguments: list[object],
        keywords: dict[str, object],
    ) -> None:
        self.release()
        for keyword, memory, dtype, shape, strides, offset in views:
            buffer = self.library.upload(memory)
            self.buffers.append((buffer, memory))
            array = self.library.view(buffer, dtype, shape, strides, offset)
            if keyword:
                self.keywords[keyword] = array
            else:
                self.arguments.append(array)
        self.arguments += arguments
        self.keywords |= keywords

    def call(self, count: int) -> None:
        with np.errstate(all="ignore"):  # Some cases overflow on purpose.
            for _ in range(count):
                self.result = self.function(*self.arguments, **self.keywords)
        self.library.wait(self.result)

    def store(self) -> None:
        for buffer, memory in self.buffers:
            self.library.download(buffer, memory)

    def device_is_alive(self) -> bool:
        try:
            buffer = self.library.upload(np.zeros(4, np.uint8))
            array = self.library.view(buffer, "uint8", [4], [1], 0)
            self.library.wait(array)
            to_host(array, "a probe")
        except Exception as error:
            return self.is_shortage(error)
        return True
