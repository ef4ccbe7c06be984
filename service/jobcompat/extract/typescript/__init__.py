"""Jobs in TypeScript and JavaScript. The scripts in `node/` read them, with a pinned compiler."""
