import * as cleave from "cleave";
import { balance } from "./ledger.mjs";
import { money } from "./money.cjs";

export default () => cleave.declassify(money(balance));
