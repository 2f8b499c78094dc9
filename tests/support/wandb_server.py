"""A stand-in for W&B's server on the loopback address, which keeps all that it is sent."""

import gzip
import http.server
import json
import threading
from contextlib import contextmanager

ENTITY = "a-team"


class Recorder(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
        self.server.received.append((self.command, self.path, body))
        is_query = self.path.endswith("/graphql")
        content = json.dumps({"data": self.data_for(json.loads(body))} if is_query else {}).encode()
        self.send_response(403 if self.command == "CONNECT" else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_CONNECT = answer

    def data_for(self, request):
        query, variables = request["query"], request.get("variables") or {}
        if "upsertBucket" in query:
            project = {"id": "1", "name": variables.get("project"), "entity": {"name": ENTITY}}
            run = {"id": "1", "name": variables.get("name"), "config": "{}", "project": project}
            return {"upsertBucket": {"bucket": run, "inserted": True}}
        if "createRunFiles" in query:
            uploads = [
                {"name": name, "uploadUrl": f"{self.server.address}/files/{name}"}
                for name in variables["files"]
            ]
            return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": uploads}}
        # An account may have code saving on, which W&B then takes for a request.
        flags = json.dumps({"code_saving_enabled": True})
        viewer = {"id": "1", "entity": ENTITY, "username": "a-user", "flags": flags}
        return {"viewer": viewer | {"teams": {"edges": []}}, "serverInfo": {"features": []}}

    def log_message(self, *_):
        pass


@contextmanager
def recording():
    """The server has `received`, and an `environment` that sends every request to it alone."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.received, server.address = [], f"http://127.0.0.1:{server.server_port}"
        proxies = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        server.environment = dict.fromkeys(("WANDB_BASE_URL", *proxies), server.address)
        server.environment |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
