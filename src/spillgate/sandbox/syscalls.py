"""A seccomp filter for the ways out that namespaces leave open.

The format is classic BPF over `struct seccomp_data`, as seccomp(2) describes. The numbers are the kernel's.
"""

import errno
import struct
from typing import NamedTuple


class _Processor(NamedTuple):
    audit_id: int
    ioctl: int
    socket: int
    keyring: tuple[int, ...]
    """add_key, request_key and keyctl."""


PROCESSORS = {
    "x86_64": _Processor(0xC000003E, 16, 41, (248, 249, 250)),
    "aarch64": _Processor(0xC00000B7, 29, 198, (217, 218, 219)),
}
_IO_URING_SETUP = 425
_FIRST_X32_CALL = 0x40000000
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_AF_VSOCK = 40

_NUMBER, _AUDIT_ID, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000

_Instruction = tuple[int, int, int, int]
"""The operation, how many to skip if its test holds, how many if not, and the operand."""


def seccomp_filter(machine: str) -> bytes:
    calls = PROCESSORS[machine]
    program = [
        # 32-bit programs number their calls differently, and would slip past the rules below.
        *[_load(_AUDIT_ID), (_IF_EQUAL, 1, 0, calls.audit_id), _fail(errno.ENOSYS)],
        *[_load(_NUMBER), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), _fail(errno.ENOSYS)],
        # These type into the terminal, for the user's shell to run. bubblewrap's README (Limitations) gives
        # the choice of a filter or --new-session, which would take Ctrl-C and /dev/tty from the command.
        *_refuse_argument(calls.ioctl, _SECOND_ARGUMENT, _TIOCSTI),
        *_refuse_argument(calls.ioctl, _SECOND_ARGUMENT, _TIOCLINUX),
        # A virtual machine's sockets to its host belong to no network namespace.
        *_refuse_argument(calls.socket, _FIRST_ARGUMENT, _AF_VSOCK),
    ]
    # The session's keyring is inherited, and io_uring can open a socket without the call above.
    for number in (*calls.keyring, _IO_URING_SETUP):
        program += [_load(_NUMBER), (_IF_EQUAL, 0, 1, number), _fail(errno.ENOSYS)]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)


def _refuse_argument(number: int, argument: int, value: int) -> list[_Instruction]:
    """Only the low half of the argument is compared, since the kernel ignores the rest."""
    is_call = [_load(_NUMBER), (_IF_EQUAL, 0, 3, number)]
    return [*is_call, _load(argument), (_IF_EQUAL, 0, 1, value), _fail(errno.EPERM)]


def _load(offset: int) -> _Instruction:
    return _LOAD, 0, 0, offset


def _fail(code: int) -> _Instruction:
    return _RETURN, 0, 0, _FAIL | code
