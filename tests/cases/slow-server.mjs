// Usage: node slow-server.mjs silent|trickling
// A web server on the loopback that never finishes an answer. It prints its port, then each request.

import { createServer } from "node:http";

const server = createServer((request, response) => {
  console.log(request.url);
  if (process.argv[2] === "silent") return;
  response.writeHead(200, { "Content-Length": 1e9 });
  setInterval(() => response.write("x".repeat(1000)), 100);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
