package event

var upkeepKinds = []Kind{}
