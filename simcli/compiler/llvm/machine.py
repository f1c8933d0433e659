"""Makes object code and loads it. Importing this imports llvmlite."""

import functools
import threading
from typing import Any

import llvmlite.binding as llvm

from simcli.compiler.target import Target

_lock = threading.Lock()
_loaded: list[Any] = []
"""The engines that own loaded code. Addresses of it are handed out, so it stays for good."""


def version() -> str:
    return ".".join(map(str, llvm.llvm_version_info))


def check() -> None:
    """Raises an error if this process may not run code that it makes, as under some SELinux policies."""
    llvm.check_jit_execution()


def host() -> tuple[str, set[str]]:
    """This process's triple, and the features of its processor."""
    try:
        features = {name for name, present in llvm.get_host_cpu_features().items() if present}
    except RuntimeError:
        features = set()
    return llvm.get_process_triple(), features


def compile_object(assembly: str, target: Target) -> bytes:
    with _lock:
        machine = _shared_machine(target)
        module = llvm.parse_assembly(assembly, llvm.create_context())
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        # Tracing has already folded, shared and hoisted, and the code is in vectors, so few passes have work left.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.add_dead_code_elimination_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1)))
        return machine.emit_object(module)


def load_object(code: bytes, name: str, target: Target) -> int:
    """The address of the function of that name."""
    module = llvm.parse_assembly("")
    module.triple = target.triple
    engine = llvm.create_mcjit_compiler(module, _new_machine(target))
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    if not (address := engine.get_function_address(name)):
        raise RuntimeError(f"the object code lacks {name}")
    _loaded.append(engine)
    return address


def _new_machine(target: Target) -> Any:
    _initialize()
    # x86 cannot reach the C library, or constants in another mapping, with the usual 32-bit offsets.
    return llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, opt=2, reloc="static" if target.is_x86 else "default", codemodel="jitdefault", jit=True
    )


_shared_machine = functools.cache(_new_machine)


@functools.cache
def _initialize() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_asmparser()
