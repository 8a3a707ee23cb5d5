import { connect } from "node:net";
import { parentPort, workerData } from "node:worker_threads";

// A load generator on a thread of its own. It parses next to nothing, so that the server is what is measured.

const { url, seconds, connections }: { url: string; seconds: number; connections: number } = workerData;
const { hostname, port, pathname, search, host } = new URL(url);
const request = `GET ${pathname}${search} HTTP/1.1\r\nHost: ${host}\r\n\r\n`;
let answered = 0;

for (let index = 0; index < connections; index++) {
  let left = 0;
  const buffer = Buffer.alloc(2 ** 20);
  const callback = (size: number): true => {
    if (left === 0) {
      const head = buffer.toString("latin1", 0, buffer.indexOf("\r\n\r\n") + 4);
      if (!head.startsWith("HTTP/1.1 200")) throw new Error(head);
      left = head.length + Number(head.match(/content-length: (\d+)/i)?.[1]);
    }
    left -= size;
    if (left === 0) {
      answered++;
      socket.write(request);
    }
    return true;
  };
  const socket = connect({ host: hostname, port: Number(port), onread: { buffer, callback } });
  socket.write(request);
}
setTimeout(() => parentPort?.postMessage(answered / seconds), seconds * 1000);
