import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cli, recordsIn, run } from "../../test/support/arena.ts";
import { JOBS, profileOf } from "../../test/support/profiles.ts";
import {
  failure,
  fakeProvider,
  ollamaCall,
  ollamaReply,
  openAiCall,
  openAiReply,
  queueAnswer,
} from "../../test/support/provider.ts";
import { DEFAULT_SUITE } from "../tasks/suites/catalog.ts";
import { workshop } from "../tasks/suites/workshop/index.ts";
import { directSurface } from "../tools/builtin/direct.ts";
import { builtinSurface } from "../tools/builtin/router.ts";
import { mendSchema } from "../tools/mend-schema.ts";
import { toolboxOf } from "./toolbox.ts";

const LEGAL = /^[a-zA-Z0-9_-]{1,64}$/;
const object = (properties, rest) => ({ type: "object", properties, ...rest });

describe("names", () => {
  test.each(["openai", "ollama"])(
    "%s gets legal ones in the list and the history, and the record keeps the server's",
    async (api) => {
      const [call, reply] = api === "openai" ? [openAiCall, openAiReply] : [ollamaCall, ollamaReply];
      const provider = await fakeProvider(({ messages, tools }) => {
        const sent = [...tools, ...messages.flatMap(({ tool_calls = [] }) => tool_calls)].map(
          (item) => item.function.name,
        );
        if (!sent.every((name) => LEGAL.test(name)))
          return failure(400, { error: { message: "does not match pattern" } })();
        const name = ["made.up", "comfy.queue", sent[0]][messages.length / 2 - 1];
        return name ? call({ name, arguments: {} }) : reply({ content: queueAnswer(messages) });
      });
      const tools = profileOf([
        { ...JOBS, name: "comfy.queue" },
        { name: "comfy_queue", does: "crash" },
      ]);
      const [{ attempts, surface }] = recordsIn((await run({ ...provider[api], tools, scenarios: "queue" })).out);
      expect(attempts[0].result.verdict).toBe("PASS");
      expect(attempts[0].transcript.flatMap(({ tool }) => tool ?? [])).toEqual([
        "made.up",
        "comfy.queue",
        "comfy.queue",
      ]);
      expect(surface.tools.map(({ name }) => name)).toEqual(["comfy.queue", "comfy_queue"]);
    },
  );

  test("no two tools share one, and each maps back", () => {
    const name = fc.tuple(
      fc.constantFrom("", "x".repeat(63)),
      fc.string({ unit: fc.constantFrom("a", ".", "_", "2", "é"), maxLength: 3 }),
    );
    const holds = (names) => {
      const { wire, ownName } = toolboxOf(names.map((own) => ({ name: own, description: "", parameters: {} })));
      expect(wire.filter((tool) => !LEGAL.test(tool.function.name))).toEqual([]);
      expect(wire.map((tool) => ownName(tool.function.name))).toEqual([...new Set(names)]);
    };
    fc.assert(
      fc.property(
        fc.array(
          name.map((parts) => parts.join("")),
          { maxLength: 20 },
        ),
        holds,
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe("schemas", () => {
  const text = { type: "string" };
  test.each([
    ["no properties", { type: "object", $schema: "x" }, object({})],
    [
      "an array without items",
      object({ a: { type: ["array", "null"] } }),
      object({ a: { type: ["array", "null"], items: {} } }),
    ],
    ["a tuple", object({ a: { type: "array", items: [text, text] } }), object({ a: { type: "array", items: text } })],
    [
      "a reference",
      object({ a: { $ref: "#/$defs/A", description: "d" } }, { $defs: { A: text } }),
      object({ a: { ...text, description: "d" } }),
    ],
    [
      "a reference to itself",
      object({ a: { $ref: "#/$defs/A" } }, { $defs: { A: object({ next: { $ref: "#/$defs/A" } }) } }),
      object({ a: object({ next: {} }) }),
    ],
    [
      "a required name that is no property",
      object({ a: { ...text, required: true } }, { required: ["a", "b"] }),
      object({ a: text }, { required: ["a"] }),
    ],
    [
      "a property that is named like a keyword",
      object({ $schema: text, definitions: text }),
      object({ $schema: text, definitions: text }),
    ],
    [
      "alternatives at the top",
      {
        oneOf: [
          object({ action: { const: "list" } }, { required: ["action"] }),
          object({ action: { const: "get" }, id: text }, { required: ["action", "id"] }),
        ],
      },
      object({ action: { enum: ["list", "get"] }, id: text }, { required: ["action"] }),
    ],
  ])("one with %s is mended", (_what, schema, mended) => {
    expect(mendSchema(schema)).toEqual(mended);
  });

  test("the arena's own are sent byte for byte", async () => {
    for (const { tools } of await Promise.all([builtinSurface(DEFAULT_SUITE), directSurface(workshop)]))
      expect(JSON.stringify(toolboxOf(tools).wire.map((tool) => tool.function))).toBe(JSON.stringify(tools));
  });

  test("anything at all becomes one plain object", () => {
    const key = fc.constantFrom(
      "type",
      "properties",
      "items",
      "anyOf",
      "allOf",
      "required",
      "$ref",
      "$defs",
      "a",
      "enum",
      "__proto__",
    );
    const { schema } = fc.letrec((tie) => ({
      schema: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom("array", "#", "#/$defs/a", "#/properties", null, true),
        tie("schema"),
        fc.array(tie("value"), { maxLength: 2 }),
      ),
    }));
    const holds = (given) => {
      const { type, properties, anyOf, allOf } = mendSchema(given);
      expect([type, typeof properties, anyOf, allOf]).toEqual(["object", "object", undefined, undefined]);
    };
    fc.assert(fc.property(schema, holds), { seed: 1, numRuns: 300 });
  });
});

describe("a schema that cannot be mended", () => {
  const tools = () =>
    profileOf([JOBS, { name: "a" }, { name: "fussy", inputSchema: object({ a: { format: "odd" } }) }, { name: "b" }]);
  const refusing = (status, error) =>
    fakeProvider((body) =>
      JSON.stringify(body.tools).includes("odd") ? failure(status, { error })() : openAiReply({ content: "OK" }),
    );

  test.each([
    [400, "bad request"],
    [500, "Failed to parse tools: unknown format"],
  ])("stops the run at the first HTTP %i, and the tool is named", async (status, error) => {
    await expect(run({ ...(await refusing(status, error)).openai, tools: tools() })).rejects.toThrow(
      /refuses the tool "fussy"/,
    );
  });

  test("is named by doctor", async () => {
    const flags = Object.entries((await refusing(400, "bad request")).openai).flatMap(([name, value]) => [
      `--${name}`,
      value,
    ]);
    const { code, stderr } = await cli(["doctor", "--comfyui", "sandbox", "--tools", tools(), ...flags]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('refuses the tool "fussy"')]);
  });

  test("is not blamed for a refusal of every request", async () => {
    const { openai } = await fakeProvider([failure(400, { error: "bad request" })]);
    expect((await run({ ...openai, tools: tools(), scenarios: "queue" })).results).toMatchObject([
      { verdict: "ERROR" },
    ]);
  });
});
