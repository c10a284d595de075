"""The rig's first process, inside its own network, mount and process namespaces.

adbd is a root shell that asks for no key and listens on every interface and on vsock. Here its only
interface is a private loopback, and a seccomp filter refuses vsock, which no namespace confines. Nothing
is started unless both are confirmed. Requests come as lines of JSON, and everything ends with them.
"""

import ctypes
import errno
import json
import os
import platform
import socket
import struct
import subprocess
import sys
from pathlib import Path

_AUDIT_ARCH_AND_SOCKET = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _X32_BIT = 425, 0x40000000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _FILTER_MODE = 22, 38, 2


def refuse_vsock():
    architecture, socket_call = _AUDIT_ARCH_AND_SOCKET[platform.machine()]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    program = [  # each jump says how many lines to skip if true, and if false
        (load, 0, 0, 4),
        (if_equal, 0, 7, architecture),
        (load, 0, 0, 0),
        (if_at_least, 5, 0, _X32_BIT),
        (if_equal, 4, 0, _IO_URING_SETUP),  # which could open a socket without the call
        (if_equal, 0, 2, socket_call),
        (load, 0, 0, 16),
        (if_equal, 1, 0, socket.AF_VSOCK),
        (answer, 0, 0, 0x7FFF0000),
        (answer, 0, 0, 0x00050000 | errno.EPERM),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    described = struct.pack("HP", len(program), ctypes.addressof(code))
    prctl, zero = ctypes.CDLL(None, use_errno=True).prctl, ctypes.c_ulong(0)
    if prctl(_PR_SET_NO_NEW_PRIVS, ctypes.c_ulong(1), zero, zero, zero) or prctl(
        _PR_SET_SECCOMP, ctypes.c_ulong(_FILTER_MODE), described, zero, zero
    ):
        sys.exit(f"seccomp is not available: {os.strerror(ctypes.get_errno())}")


def confirm_isolation(outer_network):
    if os.getpid() != 1 or str(Path("/proc/self/ns/net").readlink()) == outer_network:
        sys.exit("the rig is not in namespaces of its own")
    try:
        socket.socket(socket.AF_VSOCK).close()
    except PermissionError:
        return
    except OSError:
        pass
    sys.exit("the filter does not refuse vsock")


def enter_root(root):
    """This machine's files, and a /data of the rig's own that is gone with it."""

    def mount(*arguments):
        subprocess.run(["mount", *arguments], check=True)

    mount("-t", "tmpfs", "rig", root)
    mount("--make-unbindable", root)
    for entry in Path("/").iterdir():
        if entry.is_symlink():
            (root / entry.name).symlink_to(entry.readlink())
        elif entry.is_dir() and entry.name != "data":
            (root / entry.name).mkdir()
            mount("--rbind", entry, root / entry.name)
    (root / "data").mkdir()
    mount("-t", "tmpfs", "-o", "size=4g", "data", root / "data")
    os.chroot(root)
    os.chdir("/")


def serve():
    started = {}
    for line in sys.stdin:
        action, name, script = json.loads(line)
        output = ""
        if action == "run":
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            output = subprocess.run(["sh", "-c", script], text=True, **pipes).stdout
        elif action == "stop" and name in started:
            started[name].kill()
            started.pop(name).wait()
        elif action == "start" and name not in started:
            started[name] = subprocess.Popen(
                ["sh", "-c", script], stdin=subprocess.DEVNULL, stdout=sys.stderr
            )
        print(json.dumps(output), flush=True)


def main(root, outer_network):
    refuse_vsock()
    confirm_isolation(outer_network)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    enter_root(Path(root))
    server = os.fork()
    if not server:
        return serve()
    while os.wait()[0] != server:  # as init, it also reaps the orphans
        pass


if __name__ == "__main__":
    main(*sys.argv[1:])
