import { declassify, secret } from "cleave";
import type { Absent } from "./absent.ts";
import rates from "./rates.json" with { type: "json" };

interface Order {
  amount: number;
}

export const key = secret<number>(Number("7"));
export const quote = ({ amount }: Order): number => declassify((amount * rates.tax + key) as number);
export const describe = () => [declassify(key > 0), import.meta.main, import.meta.filename.split("/").at(-1)];
export default 1000;

if (import.meta.main) console.log(key);
