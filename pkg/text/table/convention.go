package table

// convention is one of two ways to read a cell such as 1,234 or 01/02/2024.
type convention int

const unsettled convention = 0

// question is what a column's cells may settle among themselves.
type question int

const (
	whichDecimalMark question = iota
	whichDateOrder
	whetherUnixTime
)

// settle finds, once, the convention that a column's cells reveal. Cells that disagree settle nothing.
func (t *Table) settle(name string, q question, reveals func(cell string) convention) convention {
	c := t.columns[fold(name)]
	if _, known := c.settled[q]; !known {
		c.settled[q] = t.survey(c, reveals)
	}
	return c.settled[q]
}

func (t *Table) survey(c *column, reveals func(cell string) convention) convention {
	found := unsettled
	for _, row := range t.Rows {
		switch shown := reveals(row.cell(c)); {
		case shown == unsettled:
		case found == unsettled:
			found = shown
		case found != shown:
			return unsettled
		}
	}
	return found
}

// onlyOne is the convention that fits, unless both or neither do.
func onlyOne(aFits bool, a convention, bFits bool, b convention) convention {
	switch {
	case aFits == bFits:
		return unsettled
	case aFits:
		return a
	}
	return b
}
