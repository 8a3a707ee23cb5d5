import { testAllSolutions } from "../../../test/support/solutions/index.ts";

testAllSolutions();
