import { expect, test } from "vitest";
import { pictureScenario } from "./scenario.ts";

test.each(["samplers", "input"])(
  "the oracle asks again for %s only where a tool has left the choices out",
  (listing) => {
    const lack = () => ({ name: "gone", listing });
    const scenario = pictureScenario({ id: "absent", level: 1, title: "", draw: () => ({}), lack });
    const after = (result) => {
      const script = scenario.solve({}, "");
      script.next();
      return script.next(result).value;
    };
    expect(after('{"choices": ["one"]}')).toEqual({ impossible: "gone" });
    expect(after('{"choices": "enum(1 values)", "hint": "Pass verbose=true"}').args).toMatchObject({ verbose: true });
  },
);
