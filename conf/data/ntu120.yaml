defaults:
  - ntu
  - _self_

name: ntu120
root: ${oc.env:VIEWAUG_DATA,data}/ntu120
actions: 120
