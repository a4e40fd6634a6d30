"""As much of the Hugging Face hub as its client needs, on loopback."""

import hashlib
import http.server
import json
import re
import urllib.parse


class Hub(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.branches, self.tokens, self.requests = {}, {}, {}, []

    def publish(self, name, folder, branch="main"):
        """Commits the files of `folder`, and returns the commit."""
        commit = hashlib.sha1(f"{name} {len(self.commits)}".encode()).hexdigest()
        self.commits[commit] = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.branches.setdefault(name, {}).update({branch: commit, commit: commit})
        return commit


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urllib.parse.urlsplit(self.path).path
        hub.requests.append(path)
        asked = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/(?:revision|tree)/([^/]+))?()", path) or re.fullmatch(
            r"/(.+)/resolve/([^/]+)/(.+)", path
        )
        name, revision, filename = map(urllib.parse.unquote, asked.groups("main")) if asked else ("", "", "")
        if name not in hub.branches:
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if not (commit := hub.branches[name].get(revision)):
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        files = hub.commits[commit]
        if "/tree/" in path:
            tree = [{"type": "file", "path": file, "size": len(data), "oid": "0"} for file, data in files.items()]
            return self.answer(200, {}, json.dumps(tree).encode())
        if not filename:
            info = {"id": name, "sha": commit, "siblings": [{"rfilename": file} for file in files]}
            return self.answer(200, {}, json.dumps(info).encode())
        if name in hub.tokens and self.headers["Authorization"] != f"Bearer {hub.tokens[name]}":
            return self.answer(401, {"X-Error-Code": "GatedRepo"})
        if filename not in files:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        tag = hashlib.sha1(files[filename]).hexdigest()
        return self.answer(200, {"X-Repo-Commit": commit, "ETag": f'"{tag}"'}, files[filename])

    do_HEAD = do_GET

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
