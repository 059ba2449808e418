// In an installed copy this file is a bundle of all that Pi loads, which starts faster than the files one by one.
export { attach } from "./hosts/pi.ts";
