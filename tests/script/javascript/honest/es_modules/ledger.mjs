import { secret } from "cleave";

export let balance = secret(100);

export const add = (amount) => {
  balance += amount;
};
