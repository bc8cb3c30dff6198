// The npm packages that the build has embedded (console/packages.cmake), loaded when first needed.

/** @param {string} folder under vendor/ @param {string} name on npm */
async function load(folder, name) {
  const url = new URL(`../vendor/${folder}/index.js`, import.meta.url).href;
  try {
    return await import(url);
  } catch (cause) {
    const reply = await fetch(url).catch(() => null);
    const message =
      reply?.status === 404
        ? `This lather was built without the npm package ${name}. Run scripts/build again, with npm and a network.`
        : `The package ${name} did not load. Reload the page.`;
    throw new Error(message, { cause });
  }
}

/** @returns {Promise<typeof import('@joint/core')>} */
export async function loadJoint() {
  await load('joint', '@joint/core');
  return Reflect.get(globalThis, 'joint');
}

/** @returns {Promise<typeof import('yaml')>} */
export const loadYaml = () => load('yaml', 'yaml');
