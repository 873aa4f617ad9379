package event

var chargebackKinds = []Kind{}
