// The shop on the official TypeScript SDK. `server LEDGER` prints its URL; `client VERSION TARGET` makes a call for
// each line of its input. TARGET is a URL or a command.
const { appendFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");

const PAGES = { plain: "hello", bad: "some poison", secret: "use PIN-1234 now" };

function serve(ledger) {
  const { McpServer, createMcpHandler } = require("@modelcontextprotocol/server");
  const { toNodeHandler } = require("@modelcontextprotocol/node");
  const { z } = require("zod");
  const tools = {
    refund: [{ order: z.string(), amount: z.number() }, () => "refunded"],
    fetch: [{ page: z.string() }, ({ page }) => PAGES[page]],
    send: [{ to: z.string() }, () => "sent"],
    wipe: [{}, () => "wiped"],
  };
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "shop", version: "1" });
    for (const [name, [shape, run]] of Object.entries(tools)) {
      server.registerTool(name, { inputSchema: z.object(shape) }, (given) => {
        appendFileSync(ledger, `${name}\n`);
        return { content: [{ type: "text", text: run(given) }] };
      });
    }
    return server;
  });
  const http = createServer(toNodeHandler(handler));
  http.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${http.address().port}/mcp`));
  process.stdin.on("end", () => process.exit()).resume();
}

async function call(version, target, ...args) {
  const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
  const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");
  const revision = version < "2026" ? { supportedProtocolVersions: [version] } : { versionNegotiation: { mode: "auto" } };
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} }, ...revision });
  let answer, questions;
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params.message);
    return { action: "accept", content: { approve: answer } };
  });
  await client.connect(
    target.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(target))
      : new StdioClientTransport({ command: target, args, env: process.env }),
  );
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools }));
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    [answer, questions] = [request.answer, []];
    console.log(JSON.stringify({ result: await client.callTool(request.call), questions }));
  }
  await client.close();
}

const [role, ...words] = process.argv.slice(2);
({ server: serve, client: call })[role](...words);
