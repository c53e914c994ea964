#!/usr/bin/env node
import { launch } from "./launcher.ts";

launch(new URL(".", import.meta.url));
