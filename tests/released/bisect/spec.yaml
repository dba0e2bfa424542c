command: ./cost.sh $(cat base) {seed} 0
metrics:
  cost: {regex: 'cost (\S+)'}
