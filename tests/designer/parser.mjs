// Gives the designer the parser that a build has fetched, at $YAML_PACKAGE; or else the one in node_modules.
import { createRequire } from 'node:module';
import { useParser } from '../../console/web/designer/yaml/source.js';

useParser(createRequire(import.meta.url)(process.env.YAML_PACKAGE ?? 'yaml'));
