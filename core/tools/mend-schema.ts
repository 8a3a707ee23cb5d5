import { isObject } from "../record/json.ts";

type Schema = Record<string, unknown>;

const COMBINERS = ["allOf", "anyOf", "oneOf"];
/** Keywords that hold no rule. Some providers refuse a schema for having them. */
const BOOKKEEPING = ["$schema", "$id", "$comment", "$defs", "definitions", "$ref"];
/** References that use each other twice over double at every level. */
const MAX_INLINED = 500;
const MAX_DEPTH = 32;

function listSchemas(value: unknown): Schema[] {
  return [value].flat().filter(isObject);
}

function listNames(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((name) => typeof name === "string") : [];
}

function resolveReference(root: Schema, reference: string): unknown {
  const [start, ...keys] = reference.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const step = (value: unknown, key: string): unknown =>
    Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined;
  return start === "#" ? keys.reduce(step, root) : undefined;
}

/** One schema for a property that several alternatives describe, such as an `action` with one value in each. */
function mergeAlternatives(schemas: Schema[]): Schema {
  const distinct = [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
  if (distinct.length === 1) return distinct[0] as Schema;
  if (!distinct.every((schema) => "const" in schema || Array.isArray(schema.enum))) return { anyOf: distinct };
  const { const: _const, description: _description, ...first } = distinct[0] as Schema;
  return { ...first, enum: [...new Set(distinct.flatMap((schema) => schema.enum ?? [schema.const]))] };
}

/** A function's arguments must be one plain object, so alternatives at the top become one that allows them all. */
function flatten({ allOf, anyOf, oneOf, enum: _enum, not: _not, ...own }: Schema): Schema {
  const always = [own, ...listSchemas(allOf)];
  const alternatives = listSchemas([anyOf, oneOf].flat());
  const described = [...always, ...alternatives].flatMap(({ properties }) => Object.entries(properties ?? {}));
  const properties = [...new Set(described.map(([name]) => name))].map((name) => [
    name,
    mergeAlternatives(described.filter(([other]) => other === name).map(([, schema]) => schema as Schema)),
  ]);
  const inEach = listNames(alternatives[0]?.required).filter((name) =>
    alternatives.every(({ required }) => listNames(required).includes(name)),
  );
  const required = [...new Set([...always.flatMap((schema) => listNames(schema.required)), ...inEach])];
  const known = required.filter((name) => described.some(([other]) => other === name));
  return {
    ...own,
    type: "object",
    properties: Object.fromEntries(properties),
    ...((known.length > 0 || own.required !== undefined) && { required: known }),
  };
}

/**
 * A tool's parameters without what MCP allows and providers are known to refuse, or to drop without a word. It allows
 * at least what the original did: the server still checks each call. A schema with none of those faults is unchanged.
 */
export function mendSchema(root: Schema): Schema {
  let inlined = 0;
  const mend = (value: unknown, depth: number, within: string[]): Schema => {
    if (!isObject(value) || depth > MAX_DEPTH) return {};
    const { $ref } = value;
    if (typeof $ref === "string" && !within.includes($ref) && inlined++ < MAX_INLINED) {
      const target = resolveReference(root, $ref);
      return mend({ ...(isObject(target) && target), ...value, $ref: Object(target).$ref }, depth + 1, [
        ...within,
        $ref,
      ]);
    }
    const inner = (item: unknown): Schema => mend(item, depth + 1, within);
    const schema = Object.fromEntries(Object.entries(value).filter(([key]) => !BOOKKEEPING.includes(key)));
    for (const key of COMBINERS) if (key in schema) schema[key] = listSchemas(schema[key]).map(inner);
    for (const key of ["additionalProperties", "propertyNames", "not"])
      if (isObject(schema[key])) schema[key] = inner(schema[key]);
    if ("properties" in schema) {
      const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
      schema.properties = Object.fromEntries(properties.map(([name, item]) => [name, inner(item)]));
    }
    if (Array.isArray(schema.prefixItems)) schema.prefixItems = schema.prefixItems.map(inner);
    if (Array.isArray(schema.items))
      schema.items = mergeAlternatives([...schema.items.map(inner), ...(schema.items.length > 0 ? [] : [{}])]);
    else if ("items" in schema || [schema.type].flat().includes("array")) schema.items = inner(schema.items);
    // Older drafts have a switch where newer ones have a list or a number.
    if (schema.required !== undefined && !Array.isArray(schema.required)) delete schema.required;
    for (const key of ["exclusiveMinimum", "exclusiveMaximum"])
      if (typeof schema[key] === "boolean") delete schema[key];
    return schema;
  };
  return flatten(mend(root, 0, ["#"]));
}
