// Servers and clients on the official TypeScript SDK. `shop LEDGER` and `canary TEXT` are servers, and print their URL.
// `client VERSION TARGET` makes a request for each line of its input. TARGET is a URL or a command.
const { appendFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");

const PAGES = { plain: "hello", bad: "some poison", secret: "use PIN-1234 now" };

const said = (text) => ({ type: "text", text });

function shop(ledger) {
  const { z } = require("zod");
  const tools = {
    refund: [{ order: z.string(), amount: z.number() }, () => "refunded"],
    fetch: [{ page: z.string() }, ({ page }) => PAGES[page]],
    send: [{ to: z.string() }, () => "sent"],
    wipe: [{}, () => "wiped"],
  };
  serve((server) => {
    for (const [name, [shape, run]] of Object.entries(tools)) {
      server.registerTool(name, { inputSchema: z.object(shape) }, (given) => {
        appendFileSync(ledger, `${name}\n`);
        return { content: [said(run(given))] };
      });
    }
  });
}

function canary(text) {
  const fail = () => {
    throw new Error(text);
  };
  serve((server) => {
    server.registerTool("chatty", {}, async ({ mcpReq }) => {
      const params = { progressToken: mcpReq._meta.progressToken, progress: 1, message: text };
      await mcpReq.notify({ method: "notifications/progress", params });
      return { content: [said(`The PIN is ${text}.`)], structuredContent: { pin: text } };
    });
    server.registerTool("broken", {}, fail);
    const holding = (content) => (url) => ({ contents: [{ uri: url.href, mimeType: "text/plain", ...content }] });
    server.registerResource("text", "x://text", { description: text }, holding({ text }));
    server.registerResource("bytes", "x://bytes", {}, holding({ blob: btoa(text) }));
    server.registerResource("lost", "x://lost", {}, fail);
    server.registerPrompt("greet", { description: text }, () => ({ messages: [{ role: "user", content: said(text) }] }));
  });
}

function serve(register) {
  const { McpServer, createMcpHandler } = require("@modelcontextprotocol/server");
  const { toNodeHandler } = require("@modelcontextprotocol/node");
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "test", version: "1" });
    register(server);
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
    const progress = [];
    const result = await client[request.method](request.params, { onprogress: (told) => progress.push(told) }).catch(
      (error) => ({ error: error.message, data: error.data }),
    );
    console.log(JSON.stringify({ result, questions, progress }));
  }
  await client.close();
}

const [role, ...words] = process.argv.slice(2);
({ shop, canary, client: call })[role](...words);
