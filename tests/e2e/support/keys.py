"""Keys from `stagelight keygen`, and files that only their owner can read."""

from support.program import stagelight


class Key:
    def __init__(self, path):
        self.file = path
        self.public = stagelight("keygen", path).stdout.strip()
        self.public_file = path.with_name(f"{path.name}.pub")
        self.secret = path.read_text().split()[-1]

    def options(self, server):
        """Return a client's command-line options."""
        return "--key", self.file, "--server-key", server.public

    def socket_options(self, server):
        return {
            "curve_publickey": self.public.encode(),
            "curve_secretkey": self.secret.encode(),
            "curve_serverkey": server.public.encode(),
        }


def private_file(path, content):
    path.touch(0o600)
    path.write_bytes(content)
    return path
