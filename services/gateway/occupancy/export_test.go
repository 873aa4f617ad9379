package occupancy

const MaxBlocks = maxBlocks
