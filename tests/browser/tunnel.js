// A forwarded loopback port, as `ssh -L` makes, that a test can cut.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

export class Tunnel {
  port;
  #connected = true;
  #clients = new Set();

  static async to(port) {
    const tunnel = new Tunnel();
    const server = createServer((client) => tunnel.#forward(client, port)).listen(0, "127.0.0.1");
    await once(server, "listening");
    tunnel.port = server.address().port;
    return tunnel;
  }

  connect(connected) {
    this.#connected = connected;
    if (!connected) for (const client of this.#clients) client.destroy();
  }

  #forward(client, port) {
    if (!this.#connected) return client.destroy();
    this.#clients.add(client);
    return pipeline(client, connect(port, "127.0.0.1"), client, () => this.#clients.delete(client));
  }
}
