#!/usr/bin/env node
import { useCodeCache } from "./code-cache.ts";

useCodeCache(__dirname);
void import("./main.ts");
